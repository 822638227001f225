// The profile, and each column's distribution by cluster. Both are built on demand, as there may be a thousand columns.
const COLUMNS_AT_FIRST = 12;
const CLUSTERS_AT_FIRST = 16;
const CLUSTERS_ACROSS_A_SHEET = 8;
const LETTERS_ACROSS_A_CHART = 34;
let columnsWanted = COLUMNS_AT_FIRST * (data.whole.features <= 2 * COLUMNS_AT_FIRST ? 2 : 1);
let clustersWanted = CLUSTERS_AT_FIRST;

// Items are [name, ...]: those that are sought, with the columns that describe the selected cluster first.
function inTurn(items) {
  const [sought, telling] = [folded(one("#find").value.trim()), selected()?.telling ?? []];
  return items.filter(([name]) => folded(`${name} ${heading(name)}`).includes(sought)).sort(([a], [b]) => telling.includes(b) - telling.includes(a));
}

function offerMore(section, shown, found, total) {
  Object.assign(one(`${section} [data-more]`), { hidden: found <= shown, textContent: `Show more columns (${grouped(found - shown)} left)` });
  if (!shown) return "No column has that name.";
  return shown < total ? `Showing ${grouped(shown)} of ${counted(total, "column")}.` : "";
}

function profileTable(columns, labels, colors) {
  const places = [0, ...labels.map((label) => view().profiled.indexOf(label) + 1)];
  const heads = labels.map((label) => {
    const { name, size } = view().clusters.find((each) => each.label === label);
    const chip = element("span", { className: "chip", style: `--color: ${colors.get(label)}` }, label);
    return element("th", { className: label === state.cluster ? "selected" : "" }, chip, element("b", {}, name), counted(size, "row"));
  });
  const bodies = columns.map(([name, lines]) =>
    element("tbody", {}, ...lines.map(([caption, texts, shades], turn) => {
      const cells = places.map((at) => {
        const style = `background: color-mix(in srgb, var(${shades[at] < 0 ? "--low" : "--high"}) ${Math.round(70 * Math.abs(shades[at]) ** 1.5)}%, #fff)`;
        return element("td", { style, className: texts[at].length > 24 ? "long" : "" }, texts[at] || "–");
      });
      return element("tr", {}, element("th", { scope: "row" }, element("b", {}, turn ? "" : heading(name)), element("span", {}, caption)), ...cells);
    })),
  );
  const top = element("tr", {}, element("th", {}, "Column"), element("th", {}, element("b", {}, "Whole table"), counted(data.whole.rows, "row")), ...heads);
  return element("table", {}, element("thead", {}, top), ...bodies);
}

function drawProfile(colors) {
  const { profile, profiled, clusters } = view();
  const found = inTurn(profile);
  const columns = found.slice(0, columnsWanted);
  one("#profile").hidden = !profile.length;
  const sheets = profiled.flatMap((_, at) => (at % CLUSTERS_ACROSS_A_SHEET ? [] : [profiled.slice(at, at + CLUSTERS_ACROSS_A_SHEET)]));
  one("#profile .scroll").replaceChildren(profileTable(columns, profiled, colors));
  one("#profile .print-only").replaceChildren(...sheets.map((labels) => profileTable(columns, labels, colors)));
  const some = profiled.length < clusters.length ? ` These are the ${profiled.length} largest clusters; profile.csv has all.` : "";
  one("#profile-said").textContent = offerMore("#profile", columns.length, found.length, data.whole.profiled) + some;
}

// A histogram is a letter for each bin, from "a" for empty to "z" for the fullest.
function bars(letters) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(map.namespaceURI, tag));
  svg.setAttribute("viewBox", `0 -25 ${letters.length} 25`);
  svg.setAttribute("preserveAspectRatio", "none");
  path.setAttribute("d", [...letters].map((letter, bin) => `M${bin + 0.06} 0v${97 - letter.charCodeAt(0)}h.88V0z`).join(""));
  svg.append(path);
  return [svg];
}

function shares(percentages) {
  return percentages.map((share) => {
    const style = `background: color-mix(in srgb, var(--color) ${3 + share / 2}%, #fff)`;
    return element("span", { className: "share", style }, share ? `${share}%` : "–");
  });
}

// Categories whose words would not fit under their shares get a letter, and a key below.
function axisOf({ ends, categories }) {
  const names = ends ?? categories;
  const keyed = !ends && names.some((name) => name.split(" ").some((word) => word.length * names.length > LETTERS_ACROSS_A_CHART));
  const letter = (at) => String.fromCharCode(65 + at);
  const marks = names.map((name, at) => element("span", {}, keyed ? letter(at) : name));
  const key = keyed ? names.map((name, at) => element("p", { className: "lettered" }, element("b", {}, letter(at)), name)) : [];
  return [element("div", { className: ends ? "strip axis" : "strip axis names" }, element("span", {}), ...marks), ...key];
}

function chart(column, labels, colors) {
  const histograms = column.views[state.view];
  const strips = ["all", ...labels.filter((label) => label in histograms)].map((label) => {
    const faded = state.cluster !== null && label !== "all" && label !== state.cluster;
    const properties = { className: faded ? "strip faded" : "strip", style: `--color: ${colors.get(label) ?? "#9aa5b1"}` };
    return element("div", properties, element("span", {}, label), ...(column.ends ? bars : shares)(histograms[label]));
  });
  const remarks = [
    column.log && "log scale",
    column.gaps && `${grouped(column.gaps)} missing`,
    strips.length <= labels.length && `${counted(strips.length - 1, "cluster")} only`,
  ];
  const title = element("h3", {}, heading(column.name), ...remarks.filter(Boolean).map((remark) => element("small", {}, remark)));
  return element("div", { className: "panel" }, title, ...strips, ...axisOf(column));
}

function drawCharts(colors) {
  const { order, clusters } = view();
  const byName = new Map(data.distributions.map((column) => [column.name, column]));
  const found = inTurn(order.filter((name) => byName.has(name)).map((name) => [name, byName.get(name)]));
  const labels = clusters.map(({ label }) => label).filter((label, rank) => rank < clustersWanted || label === state.cluster);
  const charts = found.slice(0, columnsWanted).map(([, column]) => chart(column, labels, colors));
  one("#distributions").hidden = !byName.size;
  one("#charts").replaceChildren(...charts);
  const some = labels.length < clusters.length ? ` Showing ${labels.length} of ${counted(clusters.length, "cluster")}.` : "";
  one("#charts-said").textContent = offerMore("#distributions", charts.length, found.length, data.whole.features) + some;
  Object.assign(one("#all-clusters"), { hidden: !some, textContent: `Chart all ${counted(clusters.length, "cluster")}` });
}

function drawColumns() {
  const colors = clusterColors();
  drawProfile(colors);
  drawCharts(colors);
}

one("#find").addEventListener("input", drawColumns);
one("#all-clusters").addEventListener("click", () => {
  clustersWanted = Infinity;
  drawColumns();
  focusOn(one("#charts .panel"));
});
for (const button of all("[data-more]")) {
  button.addEventListener("click", () => {
    const shown = () => button.closest("section").querySelectorAll(".scroll tbody, #charts .panel");
    const count = shown().length;
    columnsWanted += 4 * COLUMNS_AT_FIRST;
    drawColumns();
    focusOn(shown()[count]);
  });
}
