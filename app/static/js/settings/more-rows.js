// Adding a file of rows to a pool, after a preview, and removing those rows again.

import { call, jsonOf, upload } from "../lib/api.js";
import { describe } from "../lib/columns.js";
import { costView } from "../lib/costs.js";
import { ask, askFirst } from "../lib/dialogs.js";
import { byId, fill, h, table, toast } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { acceptDrops, onSubmit } from "../lib/forms.js";
import { refreshPool } from "../lib/labels.js";
import { noteItems, picturesView, readingView } from "../lib/notes.js";
import { pool, poolPath } from "../lib/page.js";
import { showColumns } from "./options.js";

const MOST_COLUMNS_LISTED = 30;
const MATCHES = {
  missing: () => h("span.badge.warn", "Not in this file"),
  new: () => h("span.badge.warn", "New and hidden"),
  matched: () => h("span.badge.good", "Matched"),
};

const form = byId("append");
let lastAppend;

function show(current) {
  lastAppend = current.last_append;
  fill(byId("rows-now"), number(current.rows));
  byId("last-append").hidden = !lastAppend;
  if (lastAppend) fill(byId("last-rows"), `The last file added ${counted(lastAppend.rows, "row")}, from row ${lastAppend.start} on.`);
}

function previewView(found) {
  const kinds = Object.keys(MATCHES);
  const columns = found.columns
    .map((column, at) => ({ ...column, cells: found.sample.map((cells) => cells[at]) }))
    .sort((one, other) => kinds.indexOf(one.match) - kinds.indexOf(other.match));
  const cells = (column) => [describe(column), MATCHES[column.match]()];
  const unlisted = columns.length - MOST_COLUMNS_LISTED;
  return [
    h("ul.notes.bad", noteItems(found.doubts)),
    costView(found.cost),
    readingView({ ...found, columns: columns.filter(({ match }) => match !== "missing") }),
    picturesView(found.pictures),
    table("Columns", ["Column", "In the pool"], columns.slice(0, MOST_COLUMNS_LISTED).map(cells), ".matches"),
    unlisted > 0 && h("p.hint", `There are ${number(unlisted)} more columns.`),
    h("ul.notes", noteItems(found.warnings)),
  ];
}

acceptDrops(form.querySelector(".drop"));
onSubmit(form, async (fields, status) => {
  const found = await jsonOf(await upload(`${poolPath}/previews`, fields, { status }));
  status("");
  const rows = counted(found.rows, "row");
  const send = async (_, status) => jsonOf(await upload(`${poolPath}/rows`, fields, { status }));
  const [action, kind] = found.doubts.length ? ["Add them anyway", ".danger"] : ["Add the rows", ".primary"];
  const grown = await ask(`Add ${rows}?`, previewView(found), action, send, kind);
  if (!grown) return "Nothing was added.";
  form.reset();
  show(grown);
  showColumns(grown);
  return `Added ${rows}.`;
});

byId("undo-append").addEventListener("click", async () => {
  const { start, rows } = lastAppend;
  // Another admin may have added rows, or changed the columns' roles, since this page was drawn.
  show(await refreshPool());
  if (lastAppend?.start !== start) return toast("The pool has changed, and those rows can no longer be removed.", "warn");
  const words = `The pool goes back to its first ${counted(start, "row")}, and is prepared anew. Annotators wait meanwhile, and a stale certificate stays stale.`;
  const send = () => call("DELETE", `${poolPath}/rows?start=${start}`);
  if (!(await askFirst(`Remove the last ${counted(rows, "row")}?`, words, "Remove them", send))) return;
  const shrunk = await refreshPool();
  show(shrunk);
  showColumns(shrunk);
  fill(form.querySelector("[data-status]"));
  toast(`Removed ${counted(rows, "row")}.`);
});

show(pool);
