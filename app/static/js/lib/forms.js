// Reading, writing and sending forms whose fields have the API's names.

import { Problem } from "./api.js";

const isPercent = (field) => "percent" in field.dataset;
const tidy = (value) => Number(value.toPrecision(12));
const fieldsOf = (form) => [...form.elements].filter((field) => field.name);

function valueOf(field) {
  if (field.type === "file") return field.files[0] ?? null;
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
    field.value = value !== "" && isPercent(field) ? tidy(100 * value) : value;
  }
}

/** Send a form through `send(values, status)`, one time at once, and show a refusal in it. */
export function onSubmit(form, send) {
  const say = (selector, text) => form.querySelector(selector)?.replaceChildren(text);
  const submit = form.querySelector("button:not([type])");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    // A button that was really disabled would lose the keyboard's focus.
    submit.ariaDisabled = "true";
    say("[data-error]", "");
    let outcome;
    try {
      outcome = await send(valuesOf(form), (text) => say("[data-status]", text));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      say("[data-error]", error.message);
    } finally {
      submit.ariaDisabled = null;
      say("[data-status]", outcome ?? "");
    }
  });
  form.addEventListener("input", () => submit.ariaDisabled || say("[data-status]", ""));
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
