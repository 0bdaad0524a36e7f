// A person's own answers, which they can change.

import { OVERRULED, explanation } from "../labeling/refusals.js";
import { COST_OF_A_CHANGE } from "../labeling/wording.js";
import { call } from "../lib/api.js";
import { askFirst } from "../lib/dialogs.js";
import { button, h, toast } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { areSame, chooseLabels, labelNames, refreshPool } from "../lib/labels.js";
import { PagedList } from "../lib/paged-list.js";
import { rowView } from "../lib/row.js";

const answerView = (past) => (past.label_ids ? labelNames(past.label_ids) : h("span.badge", "Skipped"));
const noteView = (past) => past.note && h("q", { dir: "auto" }, past.note);

/** Show the row with its answer. Resolves to the ids of the chosen labels, if any. */
function chooseAgain(past) {
  const above = [
    h("div.recalled", { tabindex: 0, role: "group", "aria-label": "The row" }, rowView(past)),
    h("p", "Your answer: ", answerView(past), " ", noteView(past)),
    past.overruled && h("p.note.warn", OVERRULED),
  ];
  return chooseLabels(`Your answer for row ${past.row}`, { ticked: past.label_ids ?? [], above });
}

/** The pool is read again, as it may have been certified since the page was opened. */
async function acceptsTheCost(past) {
  const { certificate } = await refreshPool();
  if (past.overruled || !certificate || certificate.stale) return true;
  return askFirst("Change your answer?", COST_OF_A_CHANGE, "Change it", () => true);
}

async function change(past) {
  const label_ids = await chooseAgain(past);
  if (!label_ids || areSame(label_ids, past.label_ids) || !(await acceptsTheCost(past))) return;
  try {
    const answer = { label_ids, note: past.note, revision: past.revision };
    const { overruled } = await call("PUT", `/queries/${past.id}/answer`, answer);
    if (overruled) toast(`That changes nothing. ${OVERRULED}`, "warn");
    else toast("Saved.");
  } catch (error) {
    if (error.status !== 409) throw error;
    toast(`Your answer for row ${past.row} was not saved. ${explanation(error.details.reason, error.message)}`, "bad");
  }
  await list.reload();
}

const list = new PagedList("/history", {
  side: (past) => [
    h("p", answerView(past), " ", past.overruled && h("span.badge.warn", "Decided by an admin")),
    noteView(past),
    h("p.hint", `Row ${past.row} · ${moment(past.at)}`),
    h("p.actions", button("", past.label_ids ? "Change" : "Answer", () => change(past), { id: `change-${past.id}` })),
  ],
});
addEventListener("leftoverssent", () => list.reload());
list.open();
