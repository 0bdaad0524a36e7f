// The list in which an admin adds, edits, merges and splits a pool's labels.

import { button, byId, fill, h, table } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { mergeLabel, splitLabel } from "../lib/label-changes.js";
import { editLabel } from "../lib/label-editor.js";
import { allLabels, chooseLabel, labelName } from "../lib/labels.js";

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
  if (into && (await mergeLabel(label.id, into.id))) showChange();
}

async function split(label) {
  if (await splitLabel(label)) showChange();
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
    h("p.actions", action("Edit", label, edit), labels.length > 1 && action("Merge", label, merge), action("Split", label, split)),
  ];
  byId("find-label").hidden = labels.length <= 10 && !wanted;
  fill(
    byId("labels"),
    labels.length ? table("Labels", ["_Label", "_Actions"], found.slice(0, MOST_LISTED).map(cells)) : h("p.muted", "None so far."),
    found.length > MOST_LISTED && h("p.hint", `${number(found.length - MOST_LISTED)} more. Type to find them.`),
  );
}

drawLabels();
byId("find-label").addEventListener("input", drawLabels);
byId("add-label").addEventListener("click", () => edit(null));
