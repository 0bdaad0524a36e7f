// The dashboard's first lines, which say where the pool stands.

import { EXACTNESS, claimSentences, claimWords, hasTarget, named, targetWords } from "../lib/claims.js";
import { counted, exactly } from "../lib/format.js";

function ofCertificate({ certificate, options, rows, done, found }) {
  const finished = done ? "Labeling is finished. " : "";
  if (options.count_labels) {
    const held = `Each share’s interval below holds with ${exactly(certificate.confidence)} confidence by itself.`;
    return ["Counted: an audit supports the shares", finished + held];
  }
  const claim = claimSentences(certificate, options);
  if (found === 0 && done === "exhausted") {
    return [`Finished: no row of ${named(options.find)} was found`, `The search has ended. ${claim}`];
  }
  return [`Certified: ${claimWords(certificate, rows)}`, finished + claim];
}

function ofWork({ options }) {
  if (options.count_labels) {
    return ["Counting the labels", "The machine learns from a part of the budget. The rest goes to one audit, which gives each share an interval."];
  }
  if (hasTarget(options)) {
    const strictness = options.multi_label && options.target_error !== null ? EXACTNESS : "";
    return [`Working toward ${targetWords(options)}`, `An audit starts by itself when it looks likely to pass, and labeling stops once one does.${strictness}`];
  }
  if (options.find !== null) {
    return [`Looking for ${named(options.find)}`, "The likeliest rows are asked first. Stop whenever you like. For a certificate, set a target recall."];
  }
  return ["Labeling without a target", "Download whenever you like. For a certificate, set a target error or order an audit."];
}

/** A title, and the text below it. */
export function headline(pool, audits) {
  const { certificate, certified, options, labeled, rows, done, found } = pool;
  const running = audits.find((audit) => audit.status === "running");
  if (running) {
    const checked = `${counted(running.answered, "row")} checked so far. What they found is shown at the end.`;
    return ["An audit is running", `The labeling is frozen, and annotators answer a random sample of it. ${checked}`];
  }
  const stands = certificate && !certificate.stale;
  const isFruitless = found === 0 && done === "exhausted";
  if (stands && (certified || isFruitless || (options.count_labels ? done : !hasTarget(options)))) return ofCertificate(pool);
  if (done === "budget") {
    return ["Finished: the budget is spent", "Download the labels, or raise the budget in the settings."];
  }
  if (done) {
    const next = labeled === rows ? "Every row has an answer." : "For a certificate, order an audit.";
    return [isFruitless ? `Finished: no row of ${named(options.find)} was found` : "Finished: nothing is left to ask", `Download the labels. ${next}`];
  }
  return ofWork(pool);
}
