// Runs in the page. It gives one input, and answers with the milliseconds until the frame after the one that shows the
// result, since only that proves the earlier one painted. `shows` has selectors, and a pattern for all that each finds.
const [control, value, shows, answer] = arguments;
const frame = () => new Promise(requestAnimationFrame);
const has = (pattern) => (node) => new RegExp(pattern, "i").test(node.textContent);
const isShown = () =>
  shows.every(([selector, pattern]) => {
    const found = [...document.querySelectorAll(selector)];
    return found.length > 0 && found.every(has(pattern));
  });
const names = (node) => [node.ariaLabel, node.textContent.trim(), node.labels[0]?.textContent];

async function step() {
  const node = [...document.querySelectorAll("button, input, select")].findLast((it) => names(it).includes(control));
  if (control && (!node || isShown())) throw new Error("The control is missing, or its result is already there");
  const began = performance.now();
  if (node && value === null) node.click();
  else if (node) {
    node.value = value;
    for (const kind of ["input", "change"]) node.dispatchEvent(new Event(kind, { bubbles: true }));
  }
  do {
    if (performance.now() - began > 25_000) throw new Error("The result did not come");
    await frame();
  } while (!isShown());
  await frame();
  return performance.now() - began;
}

step().then(answer, ({ message }) => answer(`${message}. The page says: ${document.body.innerText.slice(0, 1500)}`));
