// A field for each label's description. What was typed is kept while the labels change.

import { byId, fill, h, whenChanged } from "../lib/dom.js";
import { number } from "../lib/format.js";

const MOST_LISTED = 200;
const typed = new Map();
let listed = [];

const keyOf = (label) => label.normalize("NFC").toLowerCase();

function field(label, at) {
  const id = `description-${at}`;
  const oninput = ({ target }) => typed.set(keyOf(label), target.value.trim());
  const input = h("input", { id, dir: "auto", maxlength: 20000, autocomplete: "off", value: typed.get(keyOf(label)), oninput });
  return h("div.field", h("label", { for: id }, h("span.unseen", "Description of "), h("bdi", label)), input);
}

export function showDescriptions(labels) {
  listed = labels.slice(0, MOST_LISTED);
  const unlisted = labels.length - listed.length;
  whenChanged(byId("descriptions"), labels, (element) =>
    fill(
      element,
      listed.map(field),
      !labels.length && h("p.muted", "Each label gets a field here."),
      unlisted > 0 && h("p.hint", `The other ${number(unlisted)} can be described in the pool’s settings.`),
    ),
  );
}

/** The option `label_descriptions`, or null if there are none. */
export function descriptions() {
  const given = listed.map((label) => [label, typed.get(keyOf(label))]).filter(([, text]) => text);
  return given.length ? JSON.stringify(Object.fromEntries(given)) : null;
}
