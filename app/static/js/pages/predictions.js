// Labeling a file of new rows, which comes back as a download.

import { upload } from "../lib/api.js";
import { byId, fill, h } from "../lib/dom.js";
import { acceptDrops, onSubmit } from "../lib/forms.js";
import { noteItems } from "../lib/notes.js";
import { poolPath } from "../lib/page.js";

const form = document.querySelector("form");
let href = "";

function showNotes(notes) {
  fill(byId("left-out").querySelector("ul"), noteItems(notes));
  byId("left-out").hidden = !notes.length;
}

acceptDrops(form.querySelector(".drop"));
form.addEventListener("change", ({ target }) => target.name === "file" && showNotes([]));
onSubmit(form, async ({ form: format, details, ...fields }, status) => {
  const request = await upload(`${poolPath}/predictions?${format}${details ? "&details=true" : ""}`, fields, { status });
  const name = decodeURIComponent(request.getResponseHeader("Content-Disposition").split("''").at(-1));
  const notes = JSON.parse(request.getResponseHeader("Fewlabel-Warnings") ?? "[]");
  showNotes(notes);
  URL.revokeObjectURL(href);
  href = URL.createObjectURL(request.response);
  const link = h("a", { href, download: name }, name);
  link.click();
  return h("span", notes.length ? "Downloaded, with the notes below: " : "Downloaded ", link);
});
