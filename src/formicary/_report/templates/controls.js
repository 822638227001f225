// Selecting a cluster, or the outliers as cluster -1; changing the view; and where the focus goes.
function select(cluster) {
  state.cluster = cluster;
  for (const part of all(`#map [data-view="${state.view}"] [data-cluster], #map .outliers`)) {
    part.classList.toggle("faded", cluster !== null && clusterOf(part) !== cluster);
  }
  const cards = clusterCards();
  for (const card of cards) card.setAttribute("aria-pressed", clusterOf(card) === cluster);
  const card = cards.find((each) => clusterOf(each) === cluster);
  if (card) {
    const list = one("#lists");
    const lowest = card.offsetTop + card.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), card.offsetTop);
  }
  one("#selection").hidden = cluster === null;
  one("#selection span").textContent = cluster < 0 ? "Outliers" : [`Cluster ${cluster}`, selected()?.name].filter(Boolean).join(": ");
  drawTree();
  drawMatches();
  drawRows();
  drawColumns();
}

// A selected cluster stays so if the new level has it too. The tree keeps its place under the pointer.
function showView(place) {
  const box = boxes.find((each) => numberOf(each) === state.cluster);
  const top = one("#icicle").getBoundingClientRect().top;
  state.view = place;
  for (const part of all("[data-view]")) part.toggleAttribute("hidden", Number(part.dataset.view) !== place);
  one("#lists").scrollTop = 0;
  trail.length = 0;
  drawDots();
  select(state.cluster === -1 ? -1 : ((box && numberOf(box)) ?? null));
  scrollBy(0, one("#icicle").getBoundingClientRect().top - top);
  showRow(state.located);
}

// The buttons that opened a panel, each with what closes it again. Escape goes back along them.
const trail = [];

function enter(panel, opener, close, scrolls = true) {
  if (trail.at(-1)?.close === close) trail.pop();
  trail.push({ opener, close });
  if (scrolls) one(panel).scrollIntoView({ block: panel === "#map-panel" ? "nearest" : "start" });
  const target = panel === "#map-panel" ? map : one(`${panel} h2`);
  if (target !== map) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

const unlocate = () => locate(null);
const stay = () => {};

function clear() {
  locate(null);
  select(null);
}

function goBack({ opener, close } = { close: clear }) {
  close();
  // The list of rows is drawn anew, and its buttons with it.
  const target = opener?.isConnected ? opener : opener && one(`#rows [data-row="${opener.dataset.row}"]`);
  target?.focus();
}

// A click on the map never clears the selection: it may be the start of a double click, or a tap to read a row.
map.addEventListener("click", (event) => {
  if (drag?.moved || event.detail > 1) return;
  const part = event.target.closest("[data-cluster]");
  const near = placeNear(event);
  const place = part?.matches(".badge") && labelOf(near) !== clusterOf(part) && !state.matches?.includes(near) ? null : near;
  const label = labelOf(place) ?? (part ? clusterOf(part) : state.cluster);
  state.located = place;
  trail.length = 0;
  if (!state.matches?.includes(place)) select(label); // To select would hide the other matches.
  showRow(place);
});
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const { cluster, row, show, zoom, go } = button?.dataset ?? {};
  if (cluster) {
    const label = Number(cluster);
    locate(null);
    trail.length = 0;
    select(label === state.cluster && label >= 0 ? null : label);
    // With a mouse, where the list lies beside the map, the eye is on the map.
    const scrolls = event.detail === 0 || label < 0 || matchMedia("(max-width: 860px)").matches;
    if (state.cluster !== null) enter("#rows", button, clear, scrolls);
  }
  if (show) showView(Number(show));
  if (zoom) zoomBy(Number(zoom));
  if (go) enter(go, button, stay);
  if (row) {
    enter("#map-panel", button, unlocate);
    locate(data.rows.indexOf(Number(row)));
  }
});
one("#clear").addEventListener("click", () => {
  const [first] = trail.splice(0);
  goBack({ opener: first?.close === clear ? first.opener : clusterCards().find((card) => clusterOf(card) === state.cluster), close: clear });
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !(event.target.matches("input") && event.target.value)) goBack(trail.pop());
});
select(null);
