// The list in which an admin adds, edits and merges a pool's labels.

import { call } from "../lib/api.js";
import { costOf, costView } from "../lib/costs.js";
import { askFirst } from "../lib/dialogs.js";
import { button, byId, fill, h, table, toast } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { editLabel } from "../lib/label-editor.js";
import { allLabels, chooseLabel, labelName, refreshPool } from "../lib/labels.js";
import { poolPath } from "../lib/page.js";

const MOST_LISTED = 100;

function showChange() {
  drawLabels();
  document.dispatchEvent(new Event("labelschange"));
}

async function edit(label) {
  if (await editLabel(label)) showChange();
}

async function merge(label) {
  const into = await chooseLabel(`Merge ${label.name} into which label?`, label.id);
  if (!into) return;
  const costs = costView(await costOf("merge_labels", { label_id: label.id, into: into.id }));
  const consequence = ["Every answer ", labelName(label.id), " becomes ", labelName(into.id), ". This cannot be undone."];
  const send = () => call("POST", `${poolPath}/labels/${label.id}/merge`, { into: into.id });
  if (!(await askFirst("Merge the labels?", consequence, "Merge", send, costs))) return;
  await refreshPool();
  showChange();
  toast("Merged.");
}

function drawLabels() {
  const labels = allLabels();
  const plain = (text) => text.normalize("NFKC").trim().toLowerCase();
  const wanted = plain(byId("find-label").value);
  const found = labels.filter((label) => plain(label.name).includes(wanted));
  const action = (text, label, act) =>
    button(".quiet", text, () => act(label), { id: `${text}-${label.id}`, "aria-label": `${text} ${label.name}` });
  const cells = (label) => [
    [labelName(label.id), h("p.hint", h("bdi", label.description))],
    h("p.actions", action("Edit", label, edit), labels.length > 1 && action("Merge", label, merge)),
  ];
  byId("find-label").hidden = labels.length <= 10 && !wanted;
  fill(
    byId("labels"),
    table("Labels", ["_Label", "_Actions"], found.slice(0, MOST_LISTED).map(cells)),
    found.length > MOST_LISTED && h("p.hint", `${number(found.length - MOST_LISTED)} more. Type to find them.`),
  );
}

drawLabels();
byId("find-label").addEventListener("input", drawLabels);
byId("add-label").addEventListener("click", () => edit(null));
