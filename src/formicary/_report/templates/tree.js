// The tree: marking the level and the cluster in it, and fitting words to its boxes.
const boxes = all(".box").map((node) => ({ node, first: Number(node.dataset.first), numbers: node.dataset.numbers.split(" ").map(Number) }));
const numberOf = (box) => box.numbers[state.view - box.first];

function drawTree() {
  const colors = clusterColors();
  for (const button of all("#levels button")) button.setAttribute("aria-pressed", Number(button.dataset.show) === state.view);
  for (const box of boxes) {
    const number = numberOf(box);
    box.node.classList.toggle("current", number !== undefined);
    box.node.classList.toggle("selected", number === state.cluster);
    box.node.querySelector("b").textContent = number ?? "";
    if (colors.has(number)) box.node.style.setProperty("--color", colors.get(number));
  }
  fitBoxes();
}

// A name shows whole or not at all. A box that lacks room drops the size, then the name, then all but the number.
function fitBoxes() {
  let tight = boxes.map(({ node }) => node);
  for (const shows of ["number name size", "number name", "number size", "number", ""]) {
    for (const node of tight) node.dataset.shows = shows;
    tight = tight.filter((node) => node.firstChild.offsetHeight > node.clientHeight || node.firstChild.scrollWidth > node.clientWidth);
  }
}

// A click on a cluster of this level selects it. Any other picks the line under the pointer.
one("#boxes")?.addEventListener("click", (event) => {
  const line = all("#levels button").findLastIndex((button) => button.getBoundingClientRect().top <= event.clientY);
  const box = boxes.find(({ node }) => node.contains(event.target));
  const number = box && numberOf(box);
  if (number === undefined) showView(Math.max(line, 0));
  else select(number === state.cluster ? null : number);
});
if (boxes.length) new ResizeObserver(fitBoxes).observe(one("#boxes"));
