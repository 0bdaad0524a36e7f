// Saying what an action would cost before it is taken. The server works that out on a copy of the pool.

import { call } from "./api.js";
import { claimWords } from "./claims.js";
import { askFirst } from "./dialogs.js";
import { h } from "./dom.js";
import { counted, number } from "./format.js";
import { labelName } from "./labels.js";
import { isMulti, pool, poolPath } from "./page.js";

const MOST_CHANGES_LISTED = 5;

export const costOf = (action, details = {}) => call("POST", `${poolPath}/costs`, { action, ...details });

function certificateWords({ certificate, certificate_after: after }) {
  if (!after) return null;
  const now = claimWords(certificate, pool.rows);
  return after.stale
    ? [h("strong", "This voids the certificate"), certificate.scope === "confident" ? ` that ${now}.` : ` of ${now}.`, " The download is no longer certified until an audit renews it."]
    : [h("strong", "This weakens the certificate"), ` from ${now} to ${claimWords(after, pool.rows)}.`];
}

function changeWords({ changed, changes, emptied }) {
  if (!changed) return null;
  const listed = changes.slice(0, MOST_CHANGES_LISTED);
  const others = changed - listed.reduce((sum, { rows }) => sum + rows, 0);
  const line = ({ before, after, rows }) =>
    isMulti && (before === null || after === null)
      ? h("p", before === null ? counted(rows, "gains", "gain") : counted(rows, "loses", "lose"), " ", labelName(before ?? after))
      : h("p", `${number(rows)} from `, labelName(before), " to ", labelName(after));
  return [
    h("strong", `${counted(changed, "row gets", "rows get")} ${isMulti ? "other labels" : "another label"}:`),
    listed.map(line),
    // A row with several labels can be in several lines, so the rest cannot be counted.
    isMulti ? changes.length > listed.length && h("p", "Other labels change on fewer rows.") : others > 0 && h("p", `${number(others)} in other ways`),
    emptied.slice(0, MOST_CHANGES_LISTED).map((id) => h("p", "The machine would no longer find any ", labelName(id), ".")),
  ];
}

/** The list of an action's costs, or null if it has none. `known` is one that the page knows of by itself. */
export function costView(cost, known = null) {
  const notes = [
    known,
    certificateWords(cost),
    cost.cancels_audit && [h("strong", "This cancels the running audit."), " Its answers are kept, but it certifies nothing."],
    cost.prepares && [h("strong", "The pool is prepared anew."), " Annotators wait meanwhile, and any label that the machine gave may change."],
    changeWords(cost),
  ].filter(Boolean);
  return notes.length ? h("ul.notes.warn", notes.map((note) => h("li", note))) : null;
}

/** Call `send` at once if the action costs nothing, and otherwise only if the admin agrees. */
export async function sendIfAgreed(cost, { title, words, action }, send) {
  const notes = costView(cost);
  return notes ? askFirst(title, words, action, send, notes) : ((await send()) ?? true);
}
