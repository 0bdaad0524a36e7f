// How far a pool's preparation has come.

import { h } from "./dom.js";
import { duration } from "./format.js";

export function preparationView({ stage, fraction, seconds_left }) {
  const left = seconds_left === null ? "" : ` · about ${duration(seconds_left)} left in this step`;
  return h(
    "div.preparation",
    h("progress", { value: fraction, "aria-label": stage }),
    h("p.hint", stage + left),
  );
}
