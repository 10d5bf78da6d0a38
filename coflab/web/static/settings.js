// Lists that grow as they are typed into, and the search among bottles. Both forms work without this.
const lastBox = (list) => [...list.querySelectorAll("input")].at(-1);

function type(box, text) {
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

// A list always ends in a blank box.
document.addEventListener("input", ({ target }) => {
  const list = target.closest("[data-list]");
  if (!list || !lastBox(list).value) return;
  const last = lastBox(list).parentElement;
  last.after(last.cloneNode(true));
  const box = lastBox(list);
  box.value = box.defaultValue = "";
  box.removeAttribute("aria-invalid");
  box.setAttribute("aria-label", `${list.dataset.list} ${list.querySelectorAll("input").length}`);
});

// A pasted column gets a box for each line, where the browser would run the lines together.
document.addEventListener("paste", (event) => {
  const list = event.target.closest?.("[data-list]");
  const lines = event.clipboardData.getData("text").split(/[\r\n\t]+/).filter((line) => line.trim());
  if (!list || lines.length < 2) return;
  event.preventDefault();
  for (const line of lines) type(event.target.value ? lastBox(list) : event.target, line);
});

// The box is emptied and stays, since a form's draft knows its boxes by their order.
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-removes]")) type(target.previousElementSibling, "");
});

const search = document.querySelector("[data-searches-bottles]");
if (search) {
  const squeezed = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}|]/gu, "");
  const bottles = [...document.querySelectorAll(".bottles label")].map((label) => ({
    label, isUsual: !label.hidden, names: squeezed(label.dataset.names),
  }));
  search.addEventListener("input", () => {
    const words = search.value.split(/\s+/).map(squeezed).filter(Boolean);
    for (const { label, isUsual, names } of bottles) {
      const matches = names.split("|").some((name) => words.every((word) => name.includes(word)));
      label.hidden = !(words.length ? matches : isUsual || label.control.checked);
    }
    const count = bottles.filter(({ label }) => !label.hidden).length;
    const none = "None has that name. Type it into the list above, where any name or SMILES will do.";
    document.querySelector("#found").textContent = words.length ? (count ? `${count} found.` : none) : "";
  });
  // What it finds would otherwise be below the edge of the screen.
  search.addEventListener("focus", () => search.parentElement.scrollIntoView());
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
}
