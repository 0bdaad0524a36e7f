// The views in which the pool's rows are compared, and the weight that the answers give each.

import { byId, fill, h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { preparationView } from "../lib/preparation.js";

const TITLES = {
  "first features": "First features",
  together: "Models together",
  "second model": "Second model",
  "middle layer": "Middle layer",
  "whole text": "Whole text",
  characters: "Runs of characters",
  pictures: "Pictures alone",
  words: "Words",
};

export function drawViewProgress({ progress }) {
  byId("views-coming").hidden = !progress;
  fill(byId("views-progress"), progress && preparationView(progress));
}

export function drawViews({ views }) {
  byId("views-card").hidden = !views;
  if (!views) return;
  const bar = ({ name, column, weight }) =>
    h(
      "li",
      h("bdi", column === null ? TITLES[name] : `Column “${column}”`),
      h("span.split.from-inferred", { style: `width: ${100 * weight}%` }),
      h("span.number", percent(weight, 0)),
    );
  fill(byId("views"), views.map(bar));
  byId("no-weights").hidden = views.length > 0;
}
