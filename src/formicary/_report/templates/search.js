// The search. Whole values come before whole words, and a part of a word counts only if there is neither, or on request.
const [ROW_NUMBER, WHOLE_VALUE, WHOLE_WORD, PART, NO_MATCH] = [0, 1, 2, 3, 4];
let searchable = null;
let grades = null;
let wantsParts = false;

// Keyboards and word processors curl quotes, so all are made straight.
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(/[“”„«»]/g, '"').replace(/[‘’]/g, "'").toLowerCase();

// How well a row's cells, each between line breaks, hold a term. 17 is no whole word of 17.5.
function grader(term) {
  const word = new RegExp(`(?:^|[^\\p{L}\\p{N}.]|\\D\\.)${term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\p{L}\\p{N}]|\\.\\d)`, "u");
  return (cells) => (!cells.includes(term) ? NO_MATCH : cells.includes(`\n${term}\n`) ? WHOLE_VALUE : word.test(cells) ? WHOLE_WORD : PART);
}

// A row must hold every word and every "quoted phrase". A number is also that row, and "row 12" is only that.
function gradesFor(sought) {
  const terms = [...sought.matchAll(/"([^"]+)"?|(?<!\S)'([^']+)'(?!\S)|[^\s"]+/g)].map(([word, phrase, single]) => phrase ?? single ?? word);
  if (!terms.length) return null;
  const [, onlyRow, digits] = /^(row\s*#?|#)?\s*([1-9][\d,]*)$/.exec(sought) ?? [];
  const row = Number(digits?.replaceAll(",", "")) - 1;
  const [graders, asOne] = [terms.map(grader), `\n${terms.join(" ")}\n`];
  searchable ??= everyPlace.map((place) => folded(`\n${data.columns.map(({ cells }) => cells[place].trim().replace(/^(-?\d+)\.0$/, "$1\n$&")).join("\n")}\n`));
  return searchable.map((cells, place) => {
    if (data.rows[place] === row) return ROW_NUMBER;
    if (onlyRow) return NO_MATCH;
    return cells.includes(asOne) ? WHOLE_VALUE : Math.max(...graders.map((grade) => grade(cells)));
  });
}

// The matches are those in the selection, so that the box, the map, the list and the download have one count.
function drawMatches() {
  const found = grades ? everyPlace.filter((place) => grades[place] < NO_MATCH && isSelected(place)) : [];
  const leavesParts = !wantsParts && grades?.some((grade) => grade < PART);
  const matches = found.filter((place) => !leavesParts || grades[place] < PART).sort((a, b) => grades[a] - grades[b]);
  state.matches = grades && matches;
  one("#matches").setAttribute("d", dotsAt(matches));
  map.classList.toggle("searched", grades !== null);
  one("#found").hidden = !grades;
  const where = state.cluster === null ? "" : state.cluster < 0 ? " among the outliers" : ` in cluster ${state.cluster}`;
  const subject = `${matches.length ? counted(matches.length, "row") : "No row"}${where}`;
  one("#found b").textContent = `${subject} ${matches.length > 1 ? "match" : "matches"} “${one("#search").value.trim().replace(/^["“„]|["”“]$/g, "")}”.`;
  one("#found span").textContent = whatIsHeld();
  one("#found [data-go]").hidden = !matches.length;
  one("#parts").hidden = found.length === matches.length;
  one("#everywhere").hidden = state.cluster === null;
}

function search() {
  grades = gradesFor(folded(one("#search").value).trim());
  wantsParts = false;
  locate(null);
  aim(camera.x, camera.y, 1);
  drawMatches();
  drawRows();
}

one("#search").addEventListener("input", search);
one("#parts").addEventListener("click", () => {
  wantsParts = true;
  select(state.cluster);
  one("#search").focus();
});
one("#everywhere").addEventListener("click", () => {
  select(null);
  one("#search").focus();
});
// On the way Back, a browser may refill the boxes without a word to the script.
addEventListener("pageshow", () => setTimeout(() => {
  if (one("#search").value && !grades) search();
  if (one("#find").value) drawColumns();
}));
