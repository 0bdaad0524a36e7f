import { Problem, jsonOf, upload } from "../lib/api.js";
import { ColumnRoles } from "../lib/columns.js";
import { byId, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { acceptDrops, onSubmit, valuesOf } from "../lib/forms.js";
import { root } from "../lib/page.js";

/** Each preview sends the whole file, so a larger one is previewed only on request. */
const QUICK_BYTES = 2 ** 25;
const READING = ["file", "encoding", "delimiter", "header_row"];
const PLANNING = ["labels", "vectors", "image_shape"];

const form = document.querySelector("form");
const columns = new ColumnRoles(byId("columns"));
let previewing = new AbortController();

/** One label on each line or, on a single line, between commas. */
function labelsIn(text) {
  const parts = text.trim().split(text.trim().includes("\n") ? "\n" : ",");
  return parts.map((part) => part.trim()).filter(Boolean);
}

function options() {
  return { ...valuesOf(form), ...columns.choices, labels: labelsIn(byId("labels").value) };
}

function cancelPreview() {
  previewing.abort();
  previewing = new AbortController();
  fill(byId("reading"));
  fill(byId("unreadable"));
}

async function preview() {
  cancelPreview();
  const { signal } = previewing;
  const given = options();
  const names = [...READING, ...PLANNING, ...Object.keys(columns.choices)];
  const fields = Object.fromEntries(names.map((name) => [name, given[name]]));
  const status = (text) => fill(byId("reading"), text);
  try {
    const found = await jsonOf(await upload("/previews", fields, { status, signal }));
    if (!signal.aborted) show(found);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    fill(byId("unreadable"), error.message);
  }
  if (!signal.aborted) status("");
}

function show({ rows, detected, warnings, sample, labels, ...found }) {
  const facts = Object.entries(detected).map(([name, value]) => {
    const spelled = String(value).trim().length > 1 ? value : JSON.stringify(value);
    return ` · ${name.replaceAll("_", " ")}: ${spelled}`;
  });
  const size = `${counted(rows, "row")}, ${counted(found.columns.length, "column")}`;
  columns.show(found.columns, sample, h("p", h("strong", size), h("span.muted", facts)));
  fill(byId("warnings"), warnings.map((warning) => h("li", warning)));
  byId("labels").placeholder = labels.length ? `From the file: ${labels.join(", ")}` : "";
  byId("preview").hidden = false;
}

form.addEventListener("change", ({ target }) => {
  const [file] = byId("file").files;
  if (READING.includes(target.name)) {
    // The columns may be other ones now.
    cancelPreview();
    columns.reset();
    byId("preview").hidden = true;
    byId("labels").placeholder = "";
    byId("name").placeholder = file?.name ?? "";
    byId("large").hidden = !(file?.size > QUICK_BYTES);
  }
  const matters = [...READING, ...PLANNING].includes(target.name) || byId("columns").contains(target);
  if (matters && file?.size <= QUICK_BYTES) preview();
});
byId("show-preview").addEventListener("click", preview);
acceptDrops(form.querySelector(".drop"));

onSubmit(form, async (_, status) => {
  cancelPreview();
  const pool = await jsonOf(await upload("/pools", options(), { status }));
  location.assign(`${root}/pools/${pool.id}`);
});
