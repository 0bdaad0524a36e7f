// An admin's label for one row, which stands above any annotator's answer.

import { call } from "./api.js";
import { costOf, sendIfAgreed } from "./costs.js";
import { poolPath } from "./page.js";

/** Give a row the labels with these ids, or take the ruling back with null. Resolves to true if it was done. */
export async function rule(row, label_ids) {
  const path = `${poolPath}/rows/${row}/label`;
  const [title, action, send] =
    label_ids === null
      ? [`Take back the label of row ${row}?`, "Take it back", () => call("DELETE", path)]
      : [`Label row ${row}?`, "Label it", () => call("PUT", path, { label_ids })];
  const words = "The certificate rests on this row's answer.";
  return sendIfAgreed(await costOf("rule", { row, label_ids }), { title, words, action }, send);
}
