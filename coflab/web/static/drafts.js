// What is typed into a form stays in this browser until the server says that the form was stored.
//
// A draft is kept under the form's hidden `draft` field (see `draft_key` in forms.py). It holds only the fields that were changed,
// each with what it `was` and what it is `now`, so the others always show what is stored today.
const PREFIX = "coflab-draft:";
const KEPT_MS = 7 * 24 * 3600 * 1000;
// A tick that answers a question is asked for again, and a name is remembered by the server.
const NOT_KEPT = "[type=hidden], [type=file], [type=password], [name=confirm], [name=who], [data-submits]";
const drafts = new WeakMap();
const notYetRestored = new WeakMap();

const hidden = (form, name) => form.querySelector(`input[type=hidden][name=${name}]`)?.value;
const keyOf = (form) => PREFIX + hidden(form, "draft");
const formsWithDrafts = () => [...document.forms].filter((form) => hidden(form, "draft"));
const isTick = (control) => control.type === "checkbox" || control.type === "radio";
const valueOf = (control) => (isTick(control) ? control.checked : control.value);

// A page reads its draft once and writes it whole, so that the same form in two tabs never mixes two results.
function draftOf(form) {
  if (!drafts.has(form)) drafts.set(form, JSON.parse(localStorage.getItem(keyOf(form))) ?? { fields: {} });
  return drafts.get(form);
}

function save(form) {
  if (Object.keys(draftOf(form).fields).length) localStorage.setItem(keyOf(form), JSON.stringify(draftOf(form)));
  else localStorage.removeItem(keyOf(form));
}

function forget(form) {
  drafts.set(form, { fields: {} });
  save(form);
  form.querySelector(".restored")?.remove();
}

function firstValueOf(control) {
  if (isTick(control)) return control.defaultChecked;
  if (!control.options) return control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value;
}

export const isChanged = (control) => valueOf(control) !== (firstValueOf(control) ?? "");

export function tellOfChange(control) {
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
}

// Controls that share a name are told apart by their value if they are ticks, and otherwise by their order.
function controlsOf(form) {
  const controls = new Map();
  const counts = new Map();
  for (const control of form.querySelectorAll(`:is(input, select, textarea)[name]:not(${NOT_KEPT})`)) {
    counts.set(control.name, (counts.get(control.name) ?? 0) + 1);
    controls.set(`${control.name}=${isTick(control) ? control.value : counts.get(control.name)}`, control);
  }
  return controls;
}

function remember(form, changed) {
  const draft = draftOf(form);
  for (const [key, control] of controlsOf(form)) {
    // Choosing a radio button changes the others of its group too.
    if (control !== changed && !(control.type === "radio" && control.name === changed.name)) continue;
    const was = draft.fields[key]?.was ?? firstValueOf(control);
    const now = valueOf(control);
    if (now === draft.fields[key]?.now) continue;
    if (now === was) delete draft.fields[key];
    else draft.fields[key] = { was, now };
    draft.at = Date.now();
  }
  save(form);
}

// The events go out once every field is set, so that whatever follows the fields sees them all.
function fillIn(values) {
  for (const [control, value] of values) control[isTick(control) ? "checked" : "value"] = value;
  for (const control of values.keys()) tellOfChange(control);
}

// Some fields arrive after the page does, so this runs again as they come. Each is restored once.
function restore(form) {
  const draft = draftOf(form);
  if (!notYetRestored.has(form)) notYetRestored.set(form, new Set(Object.keys(draft.fields)));
  const values = new Map();
  const overtaken = [];
  for (const [key, control] of controlsOf(form)) {
    const field = draft.fields[key];
    if (!notYetRestored.get(form).delete(key) || !field || field.now === valueOf(control)) continue;
    values.set(control, field.now);
    if (!isTick(control) && field.was !== firstValueOf(control) && !form.querySelector("[role=alert]")) {
      overtaken.push(`“${control.labels[0]?.textContent.trim() ?? control.name}” has been changed to “${firstValueOf(control)}” since.`);
    }
    for (let fold = control.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
  fillIn(values);
  if (values.size && !form.querySelector(".restored")) announce(form, draft, overtaken);
}

function announce(form, draft, overtaken) {
  const when = new Date(draft.at).toLocaleString("en-GB", { weekday: "long", hour: "2-digit", minute: "2-digit" });
  const note = Object.assign(document.createElement("p"), { className: "note warning wide restored" });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: "Discard it" });
  button.addEventListener("click", () => discard(form));
  note.append([`This is what you typed on ${when}. It is not stored yet.`, ...overtaken, ""].join(" "), button);
  form.prepend(note);
}

function discard(form) {
  const { fields } = draftOf(form);
  // A refused form comes back with what was typed as its first values, so those will not do.
  const isRefused = form.querySelector("[role=alert]");
  const typed = [...controlsOf(form)].filter(([key]) => key in fields);
  fillIn(new Map(typed.map(([key, control]) => [control, isRefused ? fields[key].was : firstValueOf(control)])));
  forget(form);
}

// `stored` is the `once` of the form that has just been stored, if one has.
export function keepDrafts(stored) {
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) {
    const draft = JSON.parse(localStorage.getItem(key));
    if ((stored && draft.sent === stored) || Date.now() - draft.at > KEPT_MS) localStorage.removeItem(key);
  }
  for (const type of ["input", "change"]) {
    document.addEventListener(type, ({ target }) => target.form && hidden(target.form, "draft") && remember(target.form, target));
  }
  document.addEventListener("submit", ({ target: form }) => {
    if (!hidden(form, "draft")) return;
    draftOf(form).sent = hidden(form, "once");
    save(form);
  });
  document.addEventListener("htmx:load", () => formsWithDrafts().forEach(restore));
  // Back may bring a page out of memory, still filled in with what has been stored since.
  addEventListener("pageshow", ({ persisted }) => {
    for (const form of formsWithDrafts().filter((form) => persisted && !localStorage.getItem(keyOf(form)))) {
      form.reset();
      forget(form);
    }
  });
}
