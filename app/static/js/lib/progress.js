// How much work a pool has left.

/** Below this share of the answers that an estimate was made from, it is no longer shown. */
const LEAST_ANSWERS_LEFT = 0.8;

/** The pool's estimate, unless many of the answers behind it were taken back. */
export function currentEstimate({ estimate, labeled }) {
  return estimate && labeled >= LEAST_ANSWERS_LEFT * estimate.answers ? estimate : null;
}

/** How many answers in all may meet the target, and how many end the work. Infinity means unknown. */
export function answersExpected({ estimate, options, answers, labeled }) {
  const rechecks = answers - labeled;
  const forecast = estimate?.forecast ? estimate.answers + rechecks + estimate.forecast : Infinity;
  // These two goals spend the whole budget.
  if (options.budget !== null && (options.count_labels || options.scope === "confident")) return { forecast: Infinity, end: options.budget };
  return { forecast, end: Math.min(options.budget ?? Infinity, forecast) };
}
