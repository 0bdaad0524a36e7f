// The fields that say which label the pool looks for, and the price of its recall.

import { byId } from "../lib/dom.js";
import { offerLabels } from "../lib/finding.js";
import { poolPath } from "../lib/page.js";
import { followPrices, guessIn } from "../lib/prices.js";

const find = byId("find");
let isReady = false;

function question() {
  if (!find.value) return "";
  if (!isReady) return "The price of each target is shown once the pool is prepared.";
  return { path: `${poolPath}/recall-prices`, given: { label: find.value, expected: guessIn(byId("expected")) } };
}

const askPrices = followPrices(byId("prices"), byId("target_recall"), question);

function showTargets() {
  byId("label-targets").hidden = !find.value;
  askPrices();
}

export function showSought({ labels, options, status }) {
  isReady = status === "ready";
  offerLabels(labels.map(({ name }) => name), "None", options.find);
  showTargets();
}

find.addEventListener("change", () => {
  if (!find.value) for (const field of byId("label-targets").querySelectorAll("input")) field.value = "";
  showTargets();
});
