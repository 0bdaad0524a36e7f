// What the admin wants of the pool. A goal sets the options that it needs.

import { offerChecking } from "../lib/checking.js";
import { byId, fill, h } from "../lib/dom.js";
import { lockStrategy, offerLabels } from "../lib/finding.js";
import { counted, number } from "../lib/format.js";
import { refusal } from "../lib/forms.js";
import { followPrices, guessIn } from "../lib/prices.js";

const BUTTONS = { check: "Check my labels", find: "Start the search", count: "Start the count" };
const USUAL_COUNT = 500;

const form = document.querySelector("form");
/** Until the admin chooses a goal, it follows the file. */
let isChosen = false;
/** The column that has the role “Known labels” only because of the goal. */
let borrowed = null;
/** The file's rows, once a preview has counted them. */
let rows = null;
const budget = byId("budget");
const budgetsPlace = budget.parentElement.previousElementSibling;
/** What the budget's field held before it was given to the count. */
let ownBudget = "";

byId("goals").addEventListener("click", ({ target }) => (isChosen ||= target.name === "goal"));

export const isChecking = () => form.elements.goal.value === "check";

function question() {
  const expected = guessIn(byId("expected"));
  if (rows === null) return "The price of each target is shown once the file has a preview.";
  if (expected === null) return "Give your guess to see the price of each target.";
  if (expected > rows) return `The file has only ${counted(rows, "row")}.`;
  const confidence = byId("confidence").valueAsNumber / 100;
  return { path: "/recall-prices", given: { rows, expected, confidence: confidence >= 0.5 && confidence < 1 ? confidence : null } };
}

const askPrices = followPrices(byId("prices"), byId("target_recall"), question);

export const offerToFind = (labels) => offerLabels(labels, "Choose a label");

/** Show the goal's own fields. Those of the other goals are neither checked nor sent. */
function showFields(goal) {
  for (const part of form.querySelectorAll("[data-goals]")) {
    part.hidden = !part.dataset.goals.split(" ").includes(goal);
    for (const field of part.querySelectorAll("input:not(#budget), select")) field.disabled = part.hidden;
  }
  if (budget.required === (goal === "count")) return;
  budget.required = goal === "count";
  if (budget.required) {
    ownBudget = budget.value;
    budget.value ||= USUAL_COUNT;
    byId("count-budget").append(budget.parentElement);
  } else {
    budget.value = ownBudget;
    budgetsPlace.after(budget.parentElement);
  }
}

/** The form's values as the pool's options. */
export function withGoal({ goal, ...fields }) {
  const unused = [...form.querySelectorAll("[data-goals] :disabled")].filter(({ name }) => name).map(({ name }) => [name, null]);
  return { ...fields, ...Object.fromEntries(unused), count_labels: goal === "count" };
}

/** Give the file's labels their role if they are to be checked, and take it back if they no longer are. */
export function castLabelColumn(columns, found) {
  const { label_column } = columns.choices;
  const likely = found?.likely_label_column;
  if (isChosen && isChecking() && !label_column && likely && (likely === borrowed || !columns.hasOwnRole(likely))) {
    columns.giveRole((borrowed = likely), "label");
  } else if (!isChecking() && label_column && label_column === borrowed) {
    columns.giveRole(borrowed, "ignored");
  }
}

/** From here on, this column's role is the admin's own choice. */
export function keepRoles(columns) {
  if (columns.choices.label_column !== borrowed) borrowed = null;
}

function advice(found, column) {
  const named = (name) => h("bdi.badge", name);
  if (!found) return null;
  if (!column && isChecking()) return "Which column holds the labels to check? Give it the role “Known labels”.";
  if (!column) return found.likely_label_column && [named(found.likely_label_column), " seems to hold labels. To find the wrong ones, choose “Check my labels”."];
  if (!found.known_rows) return null;
  const left = found.rows - found.known_rows;
  if (!left) return [named(column), " has a label for every row, so all that is left is to check them."];
  return [named(column), ` has a label for ${number(found.known_rows)} of the ${counted(found.rows, "row")}. The rest get one too.`];
}

/** Bring the goal, its button and its note in line with the preview and the columns' roles. */
export function showGoal(found, { label_column }) {
  if (!isChosen) form.elements.goal.value = label_column && found && found.known_rows === found.rows ? "check" : "label";
  const goal = form.elements.goal.value;
  rows = found?.rows ?? null;
  showFields(goal);
  askPrices();
  lockStrategy(goal === "find");
  offerChecking({ label_column, strategy: byId("strategy").value });
  fill(form.querySelector(".submit button"), BUTTONS[goal] ?? "Create the pool");
  fill(byId("goal-note"), advice(found, label_column));
}

/** Refuse options with which the goal cannot be reached. */
export function checkGoal({ label_column, strategy, check_imported, find }) {
  if (strategy === "find" && !find) throw refusal("Which label are you looking for? Choose it under “Label to find”.");
  if (!isChecking() || check_imported) return;
  if (!label_column) throw refusal("There are no labels to check. Give the column that holds them the role “Known labels”.");
  if (strategy !== "auto") throw refusal("Only the strategy auto checks labels. Choose it under “Learning”, or choose another goal.");
  throw refusal("Tick “Ask about known labels that look wrong” under “Learning”, or choose another goal.");
}
