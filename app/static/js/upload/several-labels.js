// The choice that a row has several labels, and the fields that come with it.

import { byId } from "../lib/dom.js";
import { offerMethods } from "../lib/methods.js";

/** How the server's note on cells that look like lists names what joins them. */
const A_SEPARATOR = /with (?:"(.+?)"|(a space)) as label_separator/;

const [box, separator, pattern, offer] = ["multi_label", "label_separator", "label-pattern", "allow-several"].map(byId);
/** The server's notes and refusals that suggest the choice. */
let advice = [];

export const hasSeveral = () => box.checked;

/** Show the fields that go with the choice, and tell the table of columns which hold labels. */
export function showSeveral(columns) {
  byId("of-several").hidden = separator.disabled = !box.checked;
  offer.parentElement.hidden = box.checked || !advice.length;
  offerMethods(box.checked);
  columns.usePattern((box.checked && pattern.value.trim()) || null);
}

/** Offer the choice if one of these messages of the server's names it. */
export function offerSeveral(messages) {
  advice = messages.filter((message) => /\bmulti_label\b/.test(message));
  offer.parentElement.hidden = box.checked || !advice.length;
}

offer.addEventListener("click", () => {
  const [, mark, space] = advice.join(" ").match(A_SEPARATOR) ?? [];
  if (mark || space) separator.value = mark ?? " ";
  box.click();
  box.focus({ preventScroll: true });
});
