// The buttons beside a warning that change the pool's goal.

import { call } from "../lib/api.js";
import { costOf, costView } from "../lib/costs.js";
import { ask, askFirst, textField } from "../lib/dialogs.js";
import { button, h } from "../lib/dom.js";
import { counted, exactly } from "../lib/format.js";
import { nameOf } from "../lib/labels.js";
import { poolPath } from "../lib/page.js";
import { followPrices, guessIn } from "../lib/prices.js";

const USUAL_RECALL = 90;
const MORE_ANSWERS = 500;

async function change(options) {
  const send = () => call("PATCH", poolPath, options);
  const costs = costView(await costOf("change_options", { options }));
  return costs ? askFirst("Change the goal?", "Every answer is kept.", "Change it", send, costs) : send();
}

/** The names of the rare labels whose recall is not the pool's target already. */
const unsought = ({ rare_labels, options }) => rare_labels.map(nameOf).filter((name) => name !== options.find || options.target_recall === null);

/** Set a target for the recall of one of these labels. The options in `dropped` change with it. */
function findLabel(pool, title, names, dropped = {}) {
  const { options } = pool;
  const label = h("select", { id: "dialog-find", name: "find" }, names.map((value) => h("option", { value }, value)));
  const number = { type: "number", min: 0 };
  const target = textField("Target recall, in percent", "target_recall", { ...number, max: 100, step: "any", value: USUAL_RECALL, required: true, "data-percent": true });
  const guess = textField("How many rows do you expect?", "expected", { ...number, placeholder: "The pool’s estimate" });
  const prices = h("div.stack.prices", { role: "status" });
  const content = [
    h("p", "Annotators are asked the likeliest rows first, until an audit certifies that this share of the label’s rows is found."),
    h("div.field", h("label", { for: label.id }, "Label to find"), label),
    h("div.fields", target, guess),
    prices,
    options.check_imported && h("p.hint", "Known labels are then no longer checked."),
    "target_error" in dropped && h("p.hint", "This takes the place of the target error."),
    options.scope === "confident" && h("p.hint", "The target error is then for all rows again."),
  ];
  const others = { check_imported: false, scope: "all", count_labels: false, ...dropped };
  const answer = ask(title, content, "Set the target", ({ find, target_recall }) => change({ find, target_recall, ...others }));
  const question = () => ({ path: `${poolPath}/recall-prices`, given: { label: label.value, expected: guessIn(guess.lastChild) } });
  followPrices(prices, target.lastChild, question);
  return answer;
}

const findRare = (pool) => findLabel(pool, "Look for a rare label", unsought(pool));

const findOne = (pool) => findLabel(pool, "Certify one label", pool.labels.map(({ name }) => name), { target_error: null });

function budgetField({ answers, options }) {
  const budget = Math.max(options.budget ?? 0, 100 * Math.ceil((answers + MORE_ANSWERS) / 100));
  return [
    textField("Budget", "budget", { type: "number", min: answers + 1, value: budget, required: true }),
    h("p.hint", `It counts the ${counted(answers, "answer")} so far, and the audit’s.`),
  ];
}

function countLabels(pool) {
  const content = [h("p", "One audit then gives each label’s share an interval. This takes the place of the target error."), budgetField(pool)];
  const goal = { count_labels: true, target_error: null, find: null, check_imported: false };
  return ask("Count the labels", content, "Set the budget", (values) => change({ ...goal, ...values }));
}

function narrowScope(pool) {
  const { options } = pool;
  const content = [
    h("p", `An audit then certifies at most ${exactly(options.target_error)} wrong on as many rows as the budget allows. The download marks those rows, and the others keep a label without a claim.`),
    budgetField(pool),
  ];
  return ask("Certify the confident rows", content, "Set the budget", (values) => change({ scope: "confident", ...values }));
}

export function cureButtons(pool, refresh) {
  const offer = (id, text, cure) => button("", text, () => cure(pool).then(refresh), { id });
  const { scope, target_error, target_recall, target_precision } = pool.options;
  const canNarrow = pool.out_of_reach && scope === "all" && target_error !== null && target_recall === null && target_precision === null;
  return [
    unsought(pool).length > 0 && !pool.options.open_labels && offer("find-rare", "Look for the rare label…", findRare),
    canNarrow && offer("narrow-scope", "Certify the confident rows…", narrowScope),
    canNarrow && pool.options.multi_label && [offer("find-one", "Certify one label…", findOne), offer("count-labels", "Count the labels…", countLabels)],
  ];
}
