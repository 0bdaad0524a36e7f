// The page that makes a pool of a file. Its preview shows how the server would read the file.

import { Problem, call, jsonOf, upload } from "../lib/api.js";
import { ColumnRoles, NOTHING_SHOWN } from "../lib/columns.js";
import { ask } from "../lib/dialogs.js";
import { byId, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { acceptDrops, leaveFor, onSubmit, refusal, valuesOf } from "../lib/forms.js";
import { labelsIn } from "../lib/label-names.js";
import { noteItems, picturesView, readingView } from "../lib/notes.js";
import { root } from "../lib/page.js";
import { handsOff } from "../lib/pointer.js";
import { descriptions, showDescriptions } from "../upload/descriptions.js";
import { castLabelColumn, checkGoal, isChecking, keepRoles, offerToFind, showGoal, withGoal } from "../upload/goal.js";
import { hasSeveral, offerSeveral, showSeveral } from "../upload/several-labels.js";

/** Each preview sends the whole file, so a larger one is previewed only on request. */
const QUICK_BYTES = 2 ** 25;
/** The fields that decide which columns the file has, and the others that bear on their roles. */
const READING = ["file", "encoding", "delimiter", "header_row", "image_table"];
const PLANNING = ["labels", "vectors", "probabilities", "image_shape", "multi_label", "label_separator"];

const form = document.querySelector("form");
const columns = new ColumnRoles(byId("columns"));
/** The last preview of the chosen file, and whether the file is read in another way by now. */
let found = null;
let isMisread = false;
/** The preview that is on its way, as a promise of the problem that it meets, if any. */
let coming = null;
let previewing = new AbortController();

const imageTable = () => byId("image_table").value.trim() || (/\.zip\b/i.test(byId("file").value) ? "auto" : null);
const isQuick = () => byId("file").files[0]?.size <= QUICK_BYTES;
const sayStatus = (text) => fill(byId("reading"), text);

function options() {
  const fields = withGoal(valuesOf(form));
  const labels = labelsIn(byId("labels").value);
  const label_separator = hasSeveral() ? fields.label_separator : null;
  return { ...fields, ...columns.choices, label_separator, labels, label_descriptions: descriptions(), image_table: imageTable() };
}

function cancelPreview() {
  previewing.abort();
  previewing = new AbortController();
  coming = null;
  sayStatus("");
}

function preview() {
  cancelPreview();
  return (coming = fetchPreview(previewing.signal));
}

async function fetchPreview(signal) {
  const given = options();
  const asked = JSON.stringify(columns.choices);
  const names = [...READING, ...PLANNING, ...Object.keys(columns.choices)];
  const fields = Object.fromEntries(names.map((name) => [name, given[name]]));
  let problem = null;
  sayStatus("Reading the file…");
  try {
    const reply = await jsonOf(await upload("/previews", fields, { status: sayStatus, signal }));
    await handsOff();
    if (signal.aborted) return null;
    show(reply);
    // Roles that were suggested, or carried over from an earlier reading, change the notes and the labels found.
    if (JSON.stringify(columns.choices) !== asked && isQuick()) return fetchPreview(signal);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    problem = error;
  }
  fill(byId("unreadable"), problem?.message);
  offerSeveral(problem ? [problem.details?.detail] : found.warnings);
  byId("found").hidden = !found || isMisread;
  sayStatus("");
  coming = null;
  return problem;
}

function show(reply) {
  [found, isMisread] = [reply, false];
  fill(byId("facts"), readingView(reply), picturesView(reply.pictures));
  columns.show(reply);
  castLabelColumn(columns, found);
  byId("header-doubt").hidden = !reply.header_in_doubt;
  fill(byId("warnings"), noteItems(reply.warnings));
  byId("found").hidden = byId("found").inert = false;
  showLabels();
}

/** Say which labels the pool would get, so that a list that was misread is noticed, and what follows from them. */
function showLabels() {
  const typed = labelsIn(byId("labels").value);
  const labels = typed.length ? typed : (found?.columns.some(({ role }) => role === "label") && found.labels) || [];
  const count = counted(labels.length, "label") + (typed.length ? ":" : " from the file:");
  fill(byId("labels-read"), labels.length > 0 && [count, labels.slice(0, 20).map((name) => [" ", h("bdi.badge", name)])]);
  showDescriptions(labels);
  offerToFind(labels);
  showGoal(found, columns.choices);
}

function expectOtherColumns(sameFile) {
  const [file] = byId("file").files;
  cancelPreview();
  columns.expectOtherColumns({ sameFile });
  isMisread = byId("found").inert = true;
  if (!sameFile) found = null;
  byId("found").hidden = !found;
  byId("no-file").hidden = Boolean(file);
  byId("preview").classList.toggle("has-file", Boolean(file));
  byId("large").hidden = !file || isQuick();
  byId("name").placeholder = file?.name ?? "";
  fill(byId("unreadable"));
  offerSeveral([]);
  showLabels();
}

/** The columns to show, or null if the server's own choice is what the table says. */
async function shownColumns() {
  // Ticks and roles can only be sent for columns whose names are known.
  if (found || columns.hasMemory || isChecking()) {
    const problem = await (coming ?? (isMisread ? preview() : null));
    if (problem) throw problem;
  }
  cancelPreview();
  // The preview of a large file may be older than the labels, so its ticks are always sent.
  if (!found || (!columns.hasOwnTicks && isQuick())) return null;
  const hasPictures = found.pictures.length > 0 || byId("image_shape").value.trim() !== "";
  if (!columns.ticked.length && !hasPictures) throw refusal(NOTHING_SHOWN);
  return columns.ticked;
}

async function confirmLabels(labels) {
  if (labels.length !== 1) return true;
  const words = [hasSeveral() ? "Annotators could tick only " : "Every row would get the label ", h("bdi.badge", labels[0]), ". If you meant several, put each on a line of its own."];
  return ask("Create a pool with only one label?", h("p", words), "Create it", () => true);
}

form.addEventListener("change", ({ target }) => {
  if (READING.includes(target.name)) expectOtherColumns(target.name !== "file");
  const roles = JSON.stringify(columns.choices);
  // A column that is given the role “Known labels” takes the place of a pattern.
  if (target.matches("#columns select") && target.value === "label") byId("label-pattern").value = "";
  showSeveral(columns);
  if (target.name === "goal" && !isMisread) castLabelColumn(columns, found);
  const hasNewRoles = target.matches("#columns select") || JSON.stringify(columns.choices) !== roles;
  if (target.matches("#columns select")) keepRoles(columns);
  showGoal(found, columns.choices);
  const matters = [...READING, ...PLANNING].includes(target.name) || hasNewRoles;
  if (matters && isQuick()) preview();
});
byId("labels").addEventListener("input", showLabels);
byId("set-header").addEventListener("click", () => {
  byId("header_row").closest("details").open = true;
  byId("header_row").focus();
});
byId("show-preview").addEventListener("click", preview);
acceptDrops(form.querySelector(".drop"));
// After Back or a reload, the browser may have put the file and the labels in again.
if (byId("file").files.length) byId("file").dispatchEvent(new Event("change", { bubbles: true }));
showSeveral(columns);
showLabels();

onSubmit(form, async (_, status) => {
  status("Reading the file…");
  const display_columns = await shownColumns();
  const given = options();
  checkGoal(given);
  if (found && !given.open_labels && !given.labels.length && !given.label_column && !found.labels.length) {
    throw refusal("The pool needs labels. Type them under “Labels”, give a column the role “Known labels”, or tick “Annotators may add labels”.");
  }
  if (!given.open_labels && !(await confirmLabels(given.labels))) return;
  const pool = await jsonOf(await upload("/pools", { ...given, display_columns }, { status }));
  // A form has no way to send an empty list.
  if (display_columns?.length === 0) await call("PATCH", `/pools/${pool.id}`, { display_columns });
  await leaveFor(`${root}/pools/${pool.id}`);
});
