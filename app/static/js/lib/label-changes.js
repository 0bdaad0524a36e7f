// The dialogs in which an admin merges or splits a label. Each resolves to whether that was done.

import { call } from "./api.js";
import { costOf, costView } from "./costs.js";
import { ask, askFirst } from "./dialogs.js";
import { h, toast } from "./dom.js";
import { counted } from "./format.js";
import { refusal } from "./forms.js";
import { labelsIn } from "./label-names.js";
import { labelName, refreshPool } from "./labels.js";
import { poolPath } from "./page.js";

async function finished(isDone, words) {
  if (!isDone) return false;
  await refreshPool();
  toast(words);
  return true;
}

export async function mergeLabel(label_id, into) {
  const costs = costView(await costOf("merge_labels", { label_id, into }));
  const consequence = ["Every answer ", labelName(label_id), " becomes ", labelName(into), ". This cannot be undone."];
  const send = () => call("POST", `${poolPath}/labels/${label_id}/merge`, { into });
  return finished(await askFirst("Merge the labels?", consequence, "Merge", send, costs), "Merged.");
}

export async function splitLabel({ id, name }) {
  const field = h(
    "div.field",
    h("label", { for: "dialog-into" }, "New labels"),
    h("textarea", { id: "dialog-into", name: "into", rows: 3, required: true, dir: "auto", "aria-describedby": "dialog-into-hint" }),
    h("p.hint", { id: "dialog-into-hint" }, "One on each line. One of them may keep the old name."),
  );
  const planned = await ask(`Split ${name}`, field, "Next", async (values) => {
    const into = labelsIn(values.into ?? "");
    if (into.length < 2) throw refusal("Name at least two labels, one on each line.");
    return { into, cost: await costOf("split_label", { label_id: id, into }) };
  });
  if (!planned) return false;
  const { into, cost } = planned;
  const consequence = [
    [labelName(id), " becomes", into.map((part) => [" ", h("bdi.badge", part)])],
    `. ${counted(cost.asked_again, "answered row is", "answered rows are")} asked again.`,
    cost.cleared > 0 && ` It is taken off ${counted(cost.cleared, "row")} that had it from the file or in bulk.`,
    " This cannot be undone.",
  ];
  const send = () => call("POST", `${poolPath}/labels/${id}/split`, { into });
  return finished(await askFirst("Split the label?", consequence, "Split", send, costView(cost)), "Split.");
}
