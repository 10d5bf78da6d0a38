"use strict";
// Names the candidate under the pointer, and shows its molecules. Users' text only ever goes in as text.
const data = JSON.parse(document.getElementById("hover-data").textContent);
const rowOf = new Map(data.keys.map((key, row) => [key, row]));
const tip = document.getElementById("tip");
const REACH = 12; // Pixels from a point within which it answers.
const GAP = 16; // Pixels between the pointer and the tip.

function cellAt(figure, x, y) {
  const [left, top, width, height] = figure.box;
  const rows = figure.cells.length, columns = figure.cells[0].length;
  const row = Math.floor(((y - top) / height) * rows), column = Math.floor(((x - left) / width) * columns);
  const key = figure.cells[row]?.[column];
  return key && [left + ((column + 0.5) * width) / columns, top + ((row + 0.5) * height) / rows, key, ""];
}

function pointAt(figure, x, y, frame) {
  let nearest, least = Infinity;
  for (const [at, key] of figure.keys.entries()) {
    const distance = Math.hypot((figure.x[at] - x) * frame.width, (figure.y[at] - y) * frame.height);
    if (distance >= REACH) continue;
    // A tried candidate has a large marker, which wins over the small dots that it covers.
    const score = distance - (data.progress[rowOf.get(key)] ? 4 : 0);
    if (score < least) [nearest, least] = [[figure.x[at], figure.y[at], key, figure.remarks[at]], score];
  }
  return nearest;
}

function describe(key, remark) {
  const row = rowOf.get(key), parts = [...new Set(data.parts.map((column) => column[row]))];
  const [id, settings, progress, expected] = [data.names, data.settings, data.progress, data.expected].map((column) => column[row]);
  const lines = { id, settings, progress, remark, expected: expected && `today's model: ${expected}` };
  for (const [name, text] of Object.entries(lines)) tip.querySelector(`.${name}`).textContent = text;
  tip.querySelector(".molecules").replaceChildren(
    ...parts.map((part) => {
      const molecule = document.getElementById("tip-molecule").content.cloneNode(true);
      molecule.querySelector("use").setAttribute("href", `#m${part}`);
      molecule.querySelector("span").textContent = data.molecules[part];
      if (!document.getElementById(`m${part}`)) molecule.querySelector("svg").remove();
      return molecule;
    }),
  );
}

function beside(pointer, size, room) {
  return `${Math.max(4, pointer + GAP + size > room ? pointer - GAP - size : pointer + GAP)}px`;
}

for (const plot of document.querySelectorAll("[data-hover]")) {
  const figure = data.figures[plot.dataset.hover], ring = plot.querySelector(".ring");
  const hide = () => (tip.hidden = ring.hidden = true);
  const follow = (event) => {
    const frame = plot.getBoundingClientRect();
    const x = (event.clientX - frame.left) / frame.width, y = (event.clientY - frame.top) / frame.height;
    const found = figure.cells ? cellAt(figure, x, y) : pointAt(figure, x, y, frame);
    if (!found) return hide();
    describe(found[2], found[3]);
    tip.hidden = ring.hidden = false;
    Object.assign(ring.style, { left: `${100 * found[0]}%`, top: `${100 * found[1]}%` });
    tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
    tip.style.top = beside(event.clientY, tip.offsetHeight, window.innerHeight);
  };
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  // A finger leaves as soon as it lifts, so its tip stays until the next touch.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  document.addEventListener("pointerdown", (event) => plot.contains(event.target) || hide(), true);
}
