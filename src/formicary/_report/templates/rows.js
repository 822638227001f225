// The list of rows, and their download.
const ROWS_AT_FIRST = 5;
const ROWS_AT_A_TIME = 100;
const COLUMNS_LISTED = 20;
let rowsWanted = ROWS_AT_FIRST;

// The matches, the best first; or else the selected cluster's rows, the most typical first.
function listedPlaces() {
  const typical = selected()?.typical ?? [];
  return state.matches ?? [...typical, ...everyPlace.filter((place) => isSelected(place) && !typical.includes(place))];
}

function whatIsHeld() {
  const short = [
    data.rows.length < data.whole.rows && `a sample of ${grouped(data.rows.length)} of the ${grouped(data.whole.rows)} rows`,
    data.columns.length < data.whole.columns && `${grouped(data.columns.length)} of the ${grouped(data.whole.columns)} columns`,
    data.columns.some(({ cut }) => cut) && "only the start of long texts",
  ].filter(Boolean);
  return short.length ? `This page, its search and its download hold ${short.join(", and ")}. Everything is in ${data.file}.` : "";
}

function drawRows(wanted = ROWS_AT_FIRST) {
  rowsWanted = wanted;
  const [places, cluster] = [listedPlaces(), selected()];
  const columns = columnsWith(COLUMNS_LISTED, cluster?.telling ?? []);
  const names = ["Row", "Cluster", ...columns.map(({ name }) => heading(name))];
  const lines = places.slice(0, wanted).map((place) => {
    const link = element("button", { className: "link", title: "Show on the map" }, grouped(data.rows[place] + 1));
    link.dataset.row = data.rows[place];
    const label = labelOf(place);
    const cells = [link, label < 0 ? "outlier" : String(label), ...columns.map(({ cells }) => brief(cells[place], 300))].map((cell, at) => {
      const node = element("td", { className: cell.length > 40 ? "long" : "" }, cell);
      node.dataset.name = names[at];
      return node;
    });
    if (cluster?.typical.includes(place)) cells[0].append(" ", element("span", { className: "tag used" }, "typical"));
    return element("tr", {}, ...cells);
  });
  one("#rows table").replaceChildren(
    element("thead", {}, element("tr", {}, ...names.map((name) => element("th", {}, name)))),
    element("tbody", {}, ...lines),
  );
  const whose = state.cluster === null ? "Rows" : state.cluster < 0 ? "Outliers" : `Rows of cluster ${state.cluster}`;
  one("#rows h2").textContent = `${whose}${state.matches ? " that match" : ""}${cluster ? `: ${cluster.name}` : ""}`;
  const held = data.rows.length < data.whole.rows ? " that this page holds" : "";
  const hint = state.cluster === null && !state.matches ? " Select a cluster or search to narrow them down." : "";
  one("#rows-said").textContent = `Showing ${grouped(lines.length)} of ${counted(places.length, "row")}${held}.${hint}`;
  one("#download").textContent = `Download ${counted(places.length, "row")} as CSV`;
  one("#download").disabled = !places.length;
  one("#more-rows").hidden = places.length <= wanted;
  const narrowed = columns.length < data.columns.length ? `The list shows ${columns.length} columns; the download has ${grouped(data.columns.length)}.` : "";
  one("#held").textContent = `${whatIsHeld()} ${narrowed}`.trim();
}

// As in labels.csv, a cell that a spreadsheet would run as a formula gets a leading apostrophe.
function download() {
  const quoted = (text) => (/[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const guarded = data.columns.map((column) => new Set(column.guarded));
  const cellsAt = (place) => data.columns.map(({ name, cells }, at) => (guarded[at].has(place) ? "'" : "") + (cells[place] ?? name));
  const measures = [confidences(), data.scores];
  const added = data.added.filter((_, at) => at === 0 || measures[at - 1]);
  const results = (place) => [labelOf(place), ...measures.filter(Boolean).map((values) => values[place])].map(String);
  const lines = [...listedPlaces()].sort((a, b) => a - b).map((place) => [String(data.rows[place] + 1), ...cellsAt(place), ...results(place)]);
  let numbering = "row";
  while (data.columns.some(({ name }) => name.toLowerCase() === numbering)) numbering += "_number";
  const text = [[numbering, ...cellsAt(-1), ...added], ...lines].map((line) => `${line.map(quoted).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" })); // The mark tells Excel that it is UTF-8.
  const name = state.cluster === null ? "rows" : state.cluster < 0 ? "outliers" : `cluster-${state.cluster}`;
  const marks = `${state.matches ? "-matching" : ""}${data.rows.length < data.whole.rows ? "-sample" : ""}`;
  element("a", { href, download: `${data.stem || "table"}-${state.view === data.saved ? "saved" : "level"}-${view().count}-${name}${marks}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

one("#download").addEventListener("click", download);
one("#more-rows").addEventListener("click", () => {
  const shown = rowsWanted;
  drawRows(shown + ROWS_AT_A_TIME);
  focusOn(all("#rows [data-row]")[shown]);
});
