// The row browser. Its filters are in the address, so charts and bookmarks can link to them.

import { call, get } from "../lib/api.js";
import { costOf, costView } from "../lib/costs.js";
import { ask } from "../lib/dialogs.js";
import { button, byId, fill, h, toast } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";
import { setValues, valuesOf } from "../lib/forms.js";
import { areSame, chooseLabel, chooseLabels, labelName, labelNames } from "../lib/labels.js";
import { isMulti, poolPath } from "../lib/page.js";
import { PagedList } from "../lib/paged-list.js";
import { scrollToTop } from "../lib/pointer.js";
import { rowView } from "../lib/row.js";
import { rule } from "../lib/rulings.js";

const TYPING_MILLISECONDS = 300;
const SCOPES = { cluster: (node) => `In cluster ${node}`, like: (row) => `Most like row ${row}`, changed: () => "Changed labels" };

const form = byId("filters");
const selected = new Set();
/** The filters that the rows on the screen were found with, and what they found. */
let applied = {};
let found = { items: [], total: 0 };
let typing;

const filters = () => Object.fromEntries(Object.entries(valuesOf(form)).filter(([, value]) => value !== null));

/** Each search and each page is a step that Back returns to. The letters of one word are one step. */
function remember(step) {
  const isSameStep = step.typedIn && step.typedIn === history.state?.typedIn;
  history[isSameStep ? "replaceState" : "pushState"](step, "", `?${new URLSearchParams(step.cursors ? applied : filters())}`);
}

function search(typedIn = null) {
  clearTimeout(typing);
  if (!form.reportValidity()) return;
  remember({ typedIn });
  return showRows();
}

function showRows(cursors) {
  const wanted = filters();
  selected.clear();
  byId("order").disabled = "like" in wanted;
  const scopes = Object.entries(SCOPES).filter(([name]) => name in wanted);
  fill(byId("scopes"), scopes.map(([name, words]) => button("", `${words(wanted[name])} ✕`, () => narrow(name, ""))));
  return list.open(wanted, cursors);
}

function showAddress() {
  clearTimeout(typing);
  setValues(form, Object.fromEntries(new URLSearchParams(location.search)));
  return showRows(history.state?.cursors);
}

function narrow(name, value) {
  form.elements[name].value = value;
  scrollToTop();
  return search();
}

function drawSelection() {
  // "More like this" only orders the rows, so all that match would be the whole pool.
  const isIdle = !selected.size && (!found.total || "like" in applied);
  const which = selected.size || isIdle ? `${counted(selected.size, "selected row")}` : `all ${counted(found.total, "row")}`;
  fill(byId("bulk-label"), `${isMulti ? "Add a label to" : "Bulk-label"} ${which}`);
  for (const action of byId("bulk").children) action.disabled = isIdle;
  for (const { row } of found.items) byId(`select-${row}`).checked = selected.has(row);
  byId("select-page").checked = found.items.length > 0 && found.items.every(({ row }) => selected.has(row));
}

function select(rows, on) {
  for (const row of rows) selected[on ? "add" : "delete"](row);
  drawSelection();
}

/** The question before a change in bulk, and the words on its button. */
function bulkQuestion({ label_id, label_ids, remove, clear }, rows, { cleared }) {
  if (clear) return [`Take the bulk label off ${counted(cleared, "row")}? Other labels stay.`, "Clear them"];
  const limits = " A row that a person answered keeps that answer, and an audit checks the others like the machine's labels.";
  if (label_ids) return [[`Give ${rows} exactly these labels: `, labelNames(label_ids), "? They lose any others.", limits], "Replace them"];
  const label = labelName(label_id);
  if (!isMulti) return [[`Give ${rows} the label `, label, "?", limits], "Label them"];
  const others = " This says nothing of their other labels, which the machine goes on learning.";
  return remove ? [["Take ", label, ` off ${rows}?`, others, limits], "Take it off"] : [["Add ", label, ` to ${rows}?`, others, limits], "Add it"];
}

/** The rows are named by their numbers or by the search's token, so exactly those on show are labeled. */
async function inBulk(change) {
  const { order, like, ...filter } = applied;
  const chosen = selected.size ? { rows: [...selected] } : { filter, selection: found.selection };
  const rows = counted(selected.size || found.total, "row");
  const body = { ...chosen, ...change };
  const cost = await costOf("bulk_label", body);
  if (change.clear && !cost.cleared) return toast("None of these rows has a bulk label.", "warn");
  const [words, action] = bulkQuestion(change, rows, cost);
  const send = () => call("POST", `${poolPath}/bulk-labels`, body);
  const kind = cost.certificate_after ? ".danger" : ".primary";
  const done = await ask("Bulk label", [h("p", words), costView(cost)], action, send, kind);
  if (!done) return;
  const effect = change.clear ? "The bulk label came off" : isMulti ? "The change is new on" : "The bulk label is new on";
  toast(`Done for ${counted(done.rows, "row")}. ${effect} ${number(done.changed)}.`);
  selected.clear();
  await list.reload();
}

/** Rule on a row, or take that back with null. The row stays in its place even if it no longer matches. */
async function setRuling(row, ids) {
  if (!(await rule(row, ids))) return;
  const [item] = (await get(`${poolPath}/rows`, { row })).items;
  list.update(item);
  toast(ids === null ? `The label of row ${row} was taken back.` : "Saved.");
}

async function labelOne(item) {
  const title = `The ${isMulti ? "labels" : "label"} for row ${item.row}`;
  const ids = await chooseLabels(title, { ticked: item.label_ids ?? [], above: isMulti && rowView(item) });
  if (ids) await setRuling(item.row, ids);
}

function side(item) {
  const { row, label_ids, source, confidence, withheld, ruled, imported_label_ids, doubt, machine_label_ids } = item;
  const differs = (ids) => ids !== null && !areSame(ids, label_ids);
  const isGuess = ["propagated", "inferred"].includes(source);
  const facts = [`Row ${row}`, label_ids !== null && (ruled ? "human, set by an admin" : source), isGuess && confidence !== null && `${confidence > 0.99 ? "over 99%" : percent(confidence, 0)} sure`];
  return [
    withheld ? h("p.muted", "Hidden, since an audit drew this row") : labelNames(label_ids),
    h("p.hint", facts.filter(Boolean).join(" · ")),
    differs(imported_label_ids) && h("p.hint", "The file said ", labelNames(imported_label_ids)),
    doubt !== null &&
      h("p.hint", `${doubt > 0.99 ? "Over 99%" : percent(doubt, 0)} likely wrong`, differs(machine_label_ids) && [". The machine says ", labelNames(machine_label_ids)]),
    h(
      "p.actions",
      button("", "Label", () => labelOne(item), { id: `label-${row}`, disabled: withheld }),
      button(".quiet", "More like this", () => narrow("like", row), { id: `like-${row}` }),
      ruled && button(".quiet", "Take back", () => setRuling(row, null), { id: `take-back-${row}` }),
    ),
  ];
}

const list = new PagedList("/rows", {
  side,
  lead: ({ row }) =>
    h("input", {
      id: `select-${row}`,
      type: "checkbox",
      "aria-label": `Select row ${row}`,
      onchange: (event) => select([row], event.target.checked),
    }),
  onTurn: (cursors) => remember({ cursors }),
  onPage(page, parameters) {
    [found, applied] = [page, parameters];
    fill(byId("found"), `${counted(page.total, "row")} found`);
    drawSelection();
  },
});

form.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  if (target.matches("select")) search();
  else typing = setTimeout(search, TYPING_MILLISECONDS, target.name);
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("select-page").addEventListener("change", ({ target }) => {
  select(found.items.map((item) => item.row), target.checked);
});
byId("bulk-label").addEventListener("click", async () => {
  const label = await chooseLabel("Which label?");
  if (label) await inBulk({ label_id: label.id });
});
byId("bulk-remove")?.addEventListener("click", async () => {
  const label = await chooseLabel("Take which label off?");
  if (label) await inBulk({ label_id: label.id, remove: true });
});
byId("bulk-replace")?.addEventListener("click", async () => {
  const label_ids = await chooseLabels("Which labels in place of theirs?");
  if (label_ids) await inBulk({ label_ids });
});
byId("bulk-clear").addEventListener("click", () => inBulk({ clear: true }));

addEventListener("popstate", showAddress);
drawSelection();
showAddress();
