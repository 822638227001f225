// The data, what is selected, and small helpers. Users' text only ever enters the page as text nodes.
// A row's "place" is its turn among the rows that the page holds.
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse(one("#data").textContent);
const state = { view: data.saved, cluster: null, matches: null, located: null };
const shortNames = new Map(data.names);

const view = () => data.views[state.view];
const everyPlace = [...data.rows.keys()];
// The levels are nested, so a row has one part, and each view a cluster for each part.
const labelOf = (place) => view().numbers[data.parts[place]];
const isSelected = (place) => state.cluster === null || labelOf(place) === state.cluster;
// Confidence is in the saved clusters, and says nothing of another level's.
const confidences = () => (state.view === data.saved ? data.confidence : null);
const selected = () => view().clusters.find(({ label }) => label === state.cluster);
const clusterOf = (node) => Number(node.dataset.cluster);
const clusterCards = () => all(`.list[data-view="${state.view}"] .cluster`);
const clusterColors = () => new Map(clusterCards().map((card) => [clusterOf(card), card.style.getPropertyValue("--color")]));
const heading = (name) => shortNames.get(name) ?? name;
const grouped = (count) => count.toLocaleString("en-GB");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

// A cell for the eye: the download and the search have all of it.
function brief(cell, length) {
  if (/^-?\d+\.\d{8,}$/.test(cell)) return String(Math.abs(cell) < 1e5 ? Number(Number(cell).toPrecision(7)) : Number(cell).toFixed(2));
  if (/^-?\d+\.0$/.test(cell)) return cell.slice(0, -2);
  return cell.length > length ? `${cell.slice(0, length - 1)}…` : cell.trim() || "–";
}

// The most wanted columns, in the table's order, and those of the named features in any case.
function columnsWith(count, features) {
  return data.columns.filter((column) => column.rank < count || features.includes(column.feature));
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// For what a button has just added, since the button itself may be gone.
function focusOn(node) {
  if (node && node.tabIndex < 0) node.tabIndex = -1;
  node?.focus();
}
