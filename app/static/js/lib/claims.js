// What a pool aims at, and what its certificate says, in a few words.

import { bound, counted, exactly, least, number } from "./format.js";

export const EXACTNESS = " A row counts as wrong if any label is wrong or missing.";

export const hasTarget = (options) => [options.target_error, options.target_recall, options.target_precision].some((it) => it !== null);

/** The marks keep a name that is written right to left from turning its neighbors around. */
export const named = (label) => `“\u2068${label}\u2069”`;

const joined = (parts) => new Intl.ListFormat("en").format(parts.filter(Boolean));

const atLeast = (share) => (share === 1 ? "100%" : `at least ${least(share)}`);

export const capitalized = (text) => text[0].toUpperCase() + text.slice(1);

/** The targets among a pool's options, such as "at most 5% wrong". */
export function targetWords({ target_error, target_recall, target_precision, find, scope }) {
  return joined([
    target_recall && `at least ${exactly(target_recall)} of ${named(find)} found`,
    target_precision && `at least ${exactly(target_precision)} precision${target_recall ? "" : ` for ${named(find)}`}`,
    target_error && `at most ${exactly(target_error)} wrong${scope === "confident" ? ", on as many rows as possible" : ""}`,
  ]);
}

/** Whether a certificate's recall says anything. It does not if no row has the label. */
export const hasRecall = ({ recall_bound, precision_bound }) => recall_bound > 0 && precision_bound !== null;

/** A certificate's main claim. `rows` are the pool's. */
export function claimWords(certificate, rows) {
  const { error_bound, recall_bound, precision_bound, missed_at_most, find, scope } = certificate;
  if (scope === "confident") return `${number(certificate.rows)} of ${counted(rows, "row")} are at most ${bound(error_bound)} wrong`;
  if (find === null) return `at most ${bound(error_bound)} wrong`;
  if (!hasRecall(certificate)) return `at most ${counted(missed_at_most, "row")} of ${named(find)} missed`;
  return `${atLeast(recall_bound)} of ${named(find)} found, with ${atLeast(precision_bound)} precision`;
}

/** The same in full, with the confidence and with what is taken on trust. */
export function claimSentences(certificate, { target_error, multi_label }) {
  const { confidence, annotators, on_trust, missed_at_most, wrong_at_most, error_bound, find, scope } = certificate;
  const loss = annotators === "fallible" ? "would be rejected by two of three answers from the annotators" : "differ from what the annotators would say";
  const trust = annotators === "fallible" ? "" : ` This takes ${counted(on_trust, "answered row")} on trust: a slip there is not counted.`;
  const [labels, exactness] = multi_label ? ["sets of labels", EXACTNESS] : ["labels", ""];
  const start = `With ${exactly(confidence)} confidence,`;
  if (scope === "confident") {
    return `${start} at most ${number(wrong_at_most)} of their ${labels} ${loss}.${exactness} The download marks these rows, and nothing is claimed of the others.${trust}`;
  }
  if (find === null) return `${start} no more ${labels} than that ${loss}.${exactness}${trust}`;
  const whole = target_error === null ? "" : ` At most ${bound(error_bound)} of all ${labels} ${loss}.${exactness}`;
  return `${start} the download misses at most ${counted(missed_at_most, "row")} that the annotators would call ${named(find)}.${whole}${trust}`;
}
