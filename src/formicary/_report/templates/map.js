// The map: zooming, panning, and reading a row by pointer or keyboard.
const map = one("#map");
const tip = one("#tip");
const { width: mapWidth, height: mapHeight } = map.viewBox.baseVal;
const camera = { x: mapWidth / 2, y: mapHeight / 2, zoom: 1 };
const MOST_ZOOM = 32;
const REACH_IN_PIXELS = 12;
const MARK_IN_PIXELS = 7;
const COLUMNS_IN_A_TIP = innerWidth > 560 ? 14 : 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const unit = () => 1 / map.getScreenCTM().a;
const dotsAt = (places) => places.map((place) => `M${data.x[place]} ${data.y[place]}h0`).join("");

// The file has the saved answer's dots. Those of another view are drawn when it is first shown.
function drawDots() {
  const paths = all(`#map [data-view="${state.view}"] .dots:not([d])`);
  const members = new Map(paths.map((path) => [clusterOf(path), []]));
  for (const place of everyPlace) members.get(labelOf(place))?.push(place);
  for (const path of paths) path.setAttribute("d", dotsAt(members.get(clusterOf(path))));
}

function aim(x, y, zoom) {
  camera.zoom = Math.min(Math.max(zoom, 1), MOST_ZOOM);
  const [width, height] = [mapWidth / camera.zoom, mapHeight / camera.zoom];
  camera.x = Math.min(Math.max(x, width / 2), mapWidth - width / 2);
  camera.y = Math.min(Math.max(y, height / 2), mapHeight - height / 2);
  map.setAttribute("viewBox", `${camera.x - width / 2} ${camera.y - height / 2} ${width} ${height}`);
  map.classList.toggle("zoomed", camera.zoom > 1);
  if (Number.isFinite(unit())) map.style.setProperty("--unit", unit());
  one('[data-zoom="0.5"]').ariaDisabled = camera.zoom === 1;
  one('[data-zoom="2"]').ariaDisabled = camera.zoom === MOST_ZOOM;
  showRow(state.located);
}

// Zoom holds the located row, or else a row of the selection: the nearest to its number at first, then to the middle.
function zoomBy(factor) {
  const badge = camera.zoom === 1 && one(`#map [data-view="${state.view}"] .badge[data-cluster="${state.cluster}"]`);
  const [x, y] = badge ? ["--x", "--y"].map((name) => parseFloat(badge.style.getPropertyValue(name))) : [camera.x, camera.y];
  const held = state.located ?? (state.cluster === null && !state.matches ? null : cheapest({ x, y }, Math.hypot, listedPlaces()));
  aim(data.x[held] ?? x, data.y[held] ?? y, camera.zoom * factor);
}

// The place of least cost, which is given a dot's offset from (x, y) in pixels. Null if none is finite.
function cheapest({ x, y }, cost, places = everyPlace) {
  const scale = unit();
  let [best, least] = [null, Infinity];
  for (const place of places) {
    const price = cost((data.x[place] - x) / scale, (data.y[place] - y) / scale);
    if (price < least) [best, least] = [place, price];
  }
  return best;
}

const pointOf = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());

// A marked dot is drawn over the crowd, so it wins wherever its mark reaches: a match, the located row, a cross.
function placeNear(event) {
  const point = pointOf(event);
  const within = (reach, places) => cheapest(point, (dx, dy) => (dx * dx + dy * dy < reach ** 2 ? dx * dx + dy * dy : Infinity), places);
  return (
    within(MARK_IN_PIXELS, state.matches ?? []) ??
    within(MARK_IN_PIXELS, state.located === null ? [] : [state.located]) ??
    within(MARK_IN_PIXELS / 2, everyPlace.filter((place) => labelOf(place) === (state.cluster ?? -1))) ??
    within(REACH_IN_PIXELS, everyPlace)
  );
}

function nextPlace([right, down]) {
  if (state.located === null) return cheapest(camera, Math.hypot);
  const next = cheapest({ x: data.x[state.located], y: data.y[state.located] }, (dx, dy) => {
    const [ahead, aside] = [dx * right + dy * down, Math.abs(dx * down - dy * right)];
    return ahead > 3 ? ahead + 3 * aside : Infinity;
  });
  return next ?? state.located;
}

function showRow(place) {
  for (const mark of all("#ring, #pin")) mark.setAttribute("d", place === null ? "" : dotsAt([place]));
  const spot = place === null ? null : new DOMPoint(data.x[place], data.y[place]).matrixTransform(map.getScreenCTM());
  const frame = map.getBoundingClientRect();
  const [top, bottom] = [Math.max(0, frame.top), Math.min(innerHeight, frame.bottom)];
  tip.hidden = !(spot && spot.x >= frame.left && spot.x <= frame.right && spot.y >= top && spot.y <= bottom);
  if (tip.hidden) return;
  const subject = `${state.view} ${place}`;
  if (tip.dataset.subject !== subject) tip.replaceChildren(...rowInWords(place)); // A screen reader says it once.
  tip.dataset.subject = subject;
  moveTipTo(spot);
}

function rowInWords(place) {
  const [confidence, { scores }, { clusters }] = [confidences(), data, view()];
  const label = labelOf(place);
  const cluster = clusters.find((each) => each.label === label);
  const reasons = label < 0 ? (data.reasons[place] ?? []) : [];
  const measure = (name, value, meaning) => element("p", {}, element("b", {}, `${name} ${value.toFixed(2)}`), ` (${meaning})`);
  const lines = columnsWith(COLUMNS_IN_A_TIP, cluster?.telling ?? reasons.map(([name]) => name)).flatMap((column) => {
    const className = `${reasons.some(([name]) => name === column.feature) ? "flagged" : ""} ${column.cells[place].length > 40 ? "long" : ""}`;
    return [element("dt", { className }, heading(column.name)), element("dd", { className }, brief(column.cells[place], 280))];
  });
  return [
    element("h3", {}, `Row ${grouped(data.rows[place] + 1)} · ${label < 0 ? "outlier" : `cluster ${label}`}`),
    cluster && element("p", {}, cluster.name),
    ...reasons.map(([name, phrase]) => element("p", { className: "flagged" }, `${heading(name)} ${phrase}`)),
    reasons[0]?.[0] && state.view !== data.saved && element("p", {}, "The cluster named here is a saved one."),
    element("dl", {}, ...lines),
    confidence && label >= 0 && clusters.length > 1 && measure("Confidence", confidence[place], "the chance that it keeps its cluster in a fit on other rows"),
    scores && measure("Outlier score", scores[place], "0: ordinary; 1: far from all others"),
  ].filter(Boolean);
}

// Beside the point if there is room, and otherwise below or above it.
function moveTipTo({ x, y }) {
  const { width, height } = tip.getBoundingClientRect();
  const { clientWidth } = document.documentElement;
  const floor = one("#selection").hidden ? innerHeight : one("#selection").offsetTop;
  const beside = [x + 16, x - 16 - width].find((left) => left >= 8 && left + width <= clientWidth - 8);
  const top = beside !== undefined ? y - 24 : y + 24 + height <= floor ? y + 16 : y - 16 - height;
  tip.style.left = `${beside ?? (clientWidth - width) / 2}px`;
  tip.style.top = `${Math.max(8, Math.min(top, floor - height - 8))}px`;
}

// A located row stays marked until another is, or Escape is pressed.
function locate(place) {
  state.located = place;
  if (place === null) showRow(null);
  else aim(data.x[place], data.y[place], camera.zoom);
}

let drag = null;
map.addEventListener("pointerdown", (event) => {
  drag = { x: event.clientX, y: event.clientY, from: { ...camera }, moved: false };
});
map.addEventListener("pointermove", (event) => {
  if (!event.buttons || !drag) return showRow(placeNear(event) ?? state.located);
  const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
  drag.moved ||= Math.hypot(dx, dy) > 4;
  if (drag.moved) aim(drag.from.x - dx * unit(), drag.from.y - dy * unit(), camera.zoom);
});
map.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [way, factor] = [ARROWS[event.key], { "+": 2, "=": 2, "-": 0.5 }[event.key]];
  const stride = mapWidth / camera.zoom / 8;
  if (way && event.shiftKey) aim(camera.x + stride * way[0], camera.y + stride * way[1], camera.zoom);
  else if (way) locate(nextPlace(way));
  else if (factor) zoomBy(factor);
  else if (event.key === "Enter" && state.located !== null) select(labelOf(state.located));
  else return;
  event.preventDefault();
});
map.addEventListener("dblclick", (event) => {
  const { x, y } = pointOf(event);
  aim(x, y, 2 * camera.zoom);
});
map.addEventListener("pointerleave", () => showRow(state.located));
addEventListener("scroll", () => showRow(state.located));
new ResizeObserver(() => aim(camera.x, camera.y, camera.zoom)).observe(map);
map.style.aspectRatio = `${mapWidth} / ${mapHeight}`;
