// The price of a recall target, shown beside its field before it is chosen.

import { Problem, get } from "./api.js";
import { button, fill, h } from "./dom.js";
import { counted, exactly, number } from "./format.js";
import { handsOff } from "./pointer.js";

const PAUSE_IN_TYPING = 200;

function priceView({ expected, items, cheaper }, target, choose) {
  const chosen = items.find((item) => item.target_recall === target);
  const offered = items.find((item) => item.target_recall === cheaper);
  const offer = ({ target_recall, draws }) =>
    button("", [h("strong", exactly(target_recall)), number(draws)], () => choose(target_recall), {
      id: `recall-${target_recall}`,
      "aria-pressed": String(target_recall === target),
      "aria-label": `${exactly(target_recall)}, at least ${counted(draws, "answer")}`,
    });
  return [
    h("p.hint", `If ${counted(expected, "row has", "rows have")} the label, each target’s audit takes at least so many answers, besides the search:`),
    h("p.actions", items.map(offer)),
    chosen?.high &&
      h(
        "p.note.warn.actions",
        h("span", `${exactly(target)} is costly: its audit takes ${counted(chosen.draws, "answer")} or more. Without a target you still get an estimate of what remains.`),
        offered && button("", `Take ${exactly(cheaper)} instead`, () => choose(cheaper), { id: "take-cheaper" }),
      ),
  ];
}

/**
 * Keep the prices in `element` up to date with the `field` of the target.
 * `question()` gives the route and its parameters, or else a sentence that says what is missing.
 * Returns the function that asks again.
 */
export function followPrices(element, field, question) {
  let timer, asked;
  function choose(target) {
    field.value = parseFloat(exactly(target));
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  async function show() {
    const wanted = question();
    const share = Number((field.valueAsNumber / 100).toPrecision(12));
    const target = share > 0 && share < 1 ? share : null;
    const key = JSON.stringify([wanted, target]);
    if (key === asked) return;
    asked = key;
    let content = h("p.hint", typeof wanted === "string" && wanted);
    if (typeof wanted !== "string") {
      const given = Object.entries({ ...wanted.given, target_recall: target }).filter(([, value]) => value !== null);
      try {
        content = priceView(await get(`${wanted.path}?${new URLSearchParams(given)}`), target, choose);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        content = h("p.hint", error.message);
      }
    }
    await handsOff();
    if (key === asked) fill(element, content);
  }
  function update() {
    clearTimeout(timer);
    timer = setTimeout(show, PAUSE_IN_TYPING);
  }
  field.form.addEventListener("input", update);
  update();
  return update;
}

/** The admin's guess at the number of rows with the label, if the field holds one. */
export const guessIn = (field) => (field.value !== "" && field.validity.valid ? field.valueAsNumber : null);
