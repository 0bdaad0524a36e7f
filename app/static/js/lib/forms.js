// Reading, writing and sending forms whose fields have the API's names.

import { Problem } from "./api.js";
import { toast } from "./dom.js";

const isPercent = (field) => "percent" in field.dataset;
/** Remove the noise that multiplying or dividing by 100 leaves in the last digits. */
const tidy = (value) => Number(value.toPrecision(12));
const fieldsOf = (form) => [...form.elements].filter((field) => field.name && (field.type !== "radio" || field.checked));

function valueOf(field) {
  if (field.type === "file") return field.files[0] ?? null;
  if (field.type === "checkbox") return field.checked;
  if (field.value === "") return null;
  if (field.type !== "number") return field.value;
  return isPercent(field) ? tidy(field.valueAsNumber / 100) : field.valueAsNumber;
}

/** The form's values, with null for an empty field. */
export function valuesOf(form) {
  return Object.fromEntries(fieldsOf(form).map((field) => [field.name, valueOf(field)]));
}

export function setValues(form, values) {
  for (const field of fieldsOf(form)) {
    const value = values[field.name] ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else field.value = value !== "" && isPercent(field) ? tidy(100 * value) : value;
  }
}

/** A reason not to send a form. Thrown by the `send` of `onSubmit`, it is shown like the server's. */
export const refusal = (message) => new Problem(422, message);

/** Open another page. It never resolves, so a form that awaits it cannot be sent again meanwhile. */
export function leaveFor(url, how = "assign") {
  location[how](url);
  return new Promise(() => {});
}

/**
 * Send a form through `send(values, status)`, and ignore further clicks until that has ended.
 * What `send` returns is shown beside the button, and a refusal below it.
 */
export function onSubmit(form, send) {
  const say = (selector, text) => form.querySelector(selector)?.replaceChildren(text);
  const submit = form.querySelector("button:not([type])");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    // A button that was really disabled would lose the keyboard's focus.
    submit.ariaDisabled = "true";
    let outcome, problem;
    try {
      outcome = await send(valuesOf(form), (text) => say("[data-status]", text));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problem = error;
    } finally {
      submit.ariaDisabled = null;
      say("[data-status]", outcome ?? "");
      say("[data-error]", problem?.message ?? "");
    }
    if (problem) reveal(form.querySelector("[data-error]"));
  });
  form.addEventListener("input", () => submit.ariaDisabled || say("[data-status]", ""));
  // The browser cannot point at a wrong value in a section that is folded.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.toggleAttribute("open", true), true);
}

/** Scrolling to a refusal below the window would move the button, so it is repeated in a toast. */
function reveal(note) {
  if (note.closest("dialog")) note.scrollIntoView({ block: "nearest" });
  else if (note.getBoundingClientRect().bottom > innerHeight) toast(note.textContent, "bad");
}

/** Let a file be dropped anywhere on the frame around its field. */
export function acceptDrops(zone) {
  const field = zone.querySelector("input");
  for (const type of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      field.files = event.dataTransfer.files;
      field.dispatchEvent(new Event("change", { bubbles: true }));
    });
  }
}
