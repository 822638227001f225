// A box that scrolls says so, on each side where there is more.
for (const frame of all(".frame")) {
  const box = frame.firstElementChild;
  const [below, right] = [["below", "More below ↓"], ["right", "More →"]].map(([side, words]) => element("span", { className: `further ${side}`, ariaHidden: true }, words));
  frame.append(below, right);
  const mark = () => {
    below.hidden = box.scrollHeight - box.scrollTop - box.clientHeight < 4;
    right.hidden = box.scrollWidth - box.scrollLeft - box.clientWidth < 4;
  };
  box.addEventListener("scroll", mark);
  new ResizeObserver(mark).observe(box);
  new MutationObserver(mark).observe(box, { childList: true, subtree: true, attributeFilter: ["hidden"] });
}
