// The little that the pages need beyond forms and links. The large libraries are loaded only where they are used.
import { isChanged, keepDrafts, tellOfChange } from "./drafts.js";

const address = new URL(location.href);
keepDrafts(address.searchParams.get("sent"));
for (const name of ["token", "sent"].filter((name) => address.searchParams.has(name))) {
  address.searchParams.delete(name);
  history.replaceState(null, "", address);
}

// A field of one line turns line ends into spaces, and then a pasted "1 500" could not be told from two numbers.
document.addEventListener("paste", (event) => {
  const field = event.target;
  const pasted = event.clipboardData.getData("text").trimEnd();
  // A field is trimmed, so a row would lose an empty first cell, and every number would move up by one.
  const isRowWithGap = /^\t[^\r\n]*\S\t[^\r\n]*$/.test(pasted);
  const lines = pasted.split(isRowWithGap ? "\t" : /\r\n|[\r\n]/);
  const isColumn = lines.length > 1 && lines.every((line) => /^\s*([-−<≤~.\d]|$)/.test(line));
  if (!isColumn || field.type !== "text" || event.defaultPrevented) return;
  event.preventDefault();
  // Tabs are left to mark a second column, which the server refuses.
  const cells = lines.map((line) => line.replace(/[;,\s]+$/, "").replaceAll(";", "\t"));
  field.setRangeText(cells.join("; "), field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  // An import is confirmed as it was last read, so a changed answer has to be read first.
  if (target.form?.elements.form?.value === "how") document.querySelector("[data-confirms]")?.setAttribute("disabled", "");
});

// The page can be used before its scripts have loaded, so they are then told of what they missed.
document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("[data-editor][open]").forEach(openEditor);
  // What Back has put into a form again is not news, and a file there was sent already.
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  [...document.querySelectorAll("form:not([aria-busy]) :is(input, select, textarea)")].filter(isChanged).forEach(tellOfChange);
});

// An answer that was worked out before the latest keystroke or tick would undo that tick. A newer one follows.
const overtaken = new WeakSet();
document.addEventListener("input", ({ target }) => {
  const asker = target.closest("[hx-trigger^=input]");
  if (asker) overtaken.add(asker);
});
document.addEventListener("htmx:beforeRequest", ({ target }) => overtaken.delete(target));
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (overtaken.has(detail.requestConfig.elt)) detail.shouldSwap = false;
});

// A large import takes a while to store. A download leaves the page where it is, so only changes are marked.
document.addEventListener("submit", ({ target }) => target.method === "post" && target.setAttribute("aria-busy", "true"));
addEventListener("pageshow", () => document.querySelectorAll("[aria-busy]").forEach((form) => form.removeAttribute("aria-busy")));

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-prints]")) print();
});

async function openEditor(target) {
  const { CanvasEditor, Molecule } = await import("./vendor/openchemlib.js");
  if (target.editor) return;
  const field = document.getElementById(target.dataset.editor);
  target.editor = new CanvasEditor(target.querySelector(".canvas"));
  try {
    target.editor.setMolecule(Molecule.fromSmiles(field.value));
  } catch {
    // A name, which has no drawing to start from.
  }
  target.editor.setOnChangeListener(({ type, isUserEvent }) => {
    if (type !== "molecule" || !isUserEvent) return;
    field.value = target.editor.getMolecule().toIsomericSmiles();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
}
document.addEventListener("toggle", ({ target }) => target.matches("[data-editor][open]") && openEditor(target), true);

async function drawCharts() {
  for (const element of document.querySelectorAll(".chart:not([data-drawn])")) {
    element.dataset.drawn = "";
    const { draw } = await import("./charts.js");
    if (element.isConnected) draw(element); // A newer one may have taken its place meanwhile.
  }
}
drawCharts();
document.addEventListener("htmx:afterSettle", drawCharts);
document.addEventListener("htmx:sendError", ({ target }) => {
  const status = target.querySelector("#fit");
  if (status) status.textContent = "coflab does not answer. Is its window still open?";
});
