// Changes that did not take effect. Each is shown with its row, on any page, until it is dismissed.

import { button, fill, h, nameView, whenChanged } from "../lib/dom.js";
import { Shelf } from "./shelf.js";

const shelf = new Shelf("refusals");

/** By the `reason` in the server's refusal. */
const REASONS = {
  answered: "The row was no longer kept for you, and someone else has answered it.",
  ruled: "The row was no longer kept for you, and an admin has labeled it.",
  removed: "An admin has removed the row from the pool.",
  withdrawn: "An admin has taken back your answers in this pool.",
  changed: "You have dealt with that row in another window.",
  budget: "As many rows as were planned have been answered or handed out.",
  gone: "The pool was deleted, or an admin took you off it.",
};
export const OVERRULED = "An admin has labeled this row, and the admin's label is the one that counts.";

/** Why the server refused a change, in an annotator's words if there are any for its reason. */
export const explanation = (reason, message) => REASONS[reason] ?? message;

/** Keep a change for showing. A "refusal" event tells the page, with the change as its detail. */
export function report(change, reason, message) {
  shelf.add(change.place, { ...change, reason, message });
  dispatchEvent(new CustomEvent("refusal", { detail: { ...change, reason } }));
}

/** Call `listener(refusal)` for each new refusal, whichever tab has met it. */
export function onRefusal(listener) {
  addEventListener("refusal", ({ detail }) => listener(detail));
  shelf.onAddedElsewhere(listener);
}

function sentence({ row, answer, label, reason, message }) {
  const action = !answer ? "undo" : answer.skip ? "skip" : ["answer", label && [" “", nameView(label), "”"]];
  const fate = reason === "overruled" ? `changes nothing. ${OVERRULED}` : `was not saved. ${explanation(reason, message)}`;
  return ["Your ", action, ` for row ${row} ${fate}`];
}

function excerptView({ row, reason, excerpt: { image_url, fields } }) {
  const text = fields.map(({ name, value }) => (fields.length > 1 ? `${name}: ${value}` : value)).join(" · ");
  return h(
    "div.excerpt",
    image_url && reason !== "gone" && h("img", { src: image_url, alt: `The picture in row ${row}` }),
    text && h("q", { dir: "auto" }, text),
  );
}

/** Keep the refusals drawn in an element, the newest first. */
export function showRefusals(element) {
  const view = (refusal) => {
    const dismiss = () => shelf.remove(({ key }) => key === refusal.key) && draw();
    const account = h("div", h("p", sentence(refusal)), refusal.excerpt && excerptView(refusal));
    return h("div.note.bad.refusal", { role: "alert" }, account, button("", "OK", dismiss));
  };
  function draw() {
    const refusals = shelf.items().reverse();
    whenChanged(element, refusals, () => fill(element, refusals.map(view)));
  }
  for (const type of ["refusal", "storage"]) addEventListener(type, draw);
  draw();
}
