// What the labeling page tells people. None of it is technical.

import { h } from "../lib/dom.js";
import { counted, roughly } from "../lib/format.js";
import { loginUrl, me, poolPath, root } from "../lib/page.js";
import { preparationView } from "../lib/preparation.js";
import { answersExpected } from "../lib/progress.js";
import { NONE } from "../lib/ticks.js";
import { countInWords } from "./leftovers.js";

export const COST_OF_A_CHANGE = me.is_admin
  ? "The labels are certified. Changing an answer can weaken or void the certificate, and more rows may then have to be answered."
  : "The labels have passed their final check. Changing an answer can cancel that result, and more rows may then have to be answered.";

export const answerInWords = (labels) => labels.map(({ name }) => name).join(", ") || NONE;

const PAUSES = {
  certified: ["All done", "A spot check has shown that the labels are good enough. Thank you!"],
  budget: ["All done", "As many rows have been answered as were planned. Thank you!"],
  exhausted: ["All done", "There is nothing left to ask you. Thank you!"],
  others: [
    "Waiting for the others",
    "The next rows depend on ones that other people still have. This page goes on by itself.",
  ],
  computing: ["One moment", "The next rows are being chosen. This page goes on by itself."],
  admin: [
    "Waiting for an admin",
    "An admin has to look at this pool before there is more to label. This page then goes on by itself.",
  ],
};

/** Why there is no row. */
export function pauseView({ done, waiting }, pool) {
  if (pool.status === "preparing") {
    const text = h("p", "The rows are being prepared. This page goes on by itself.");
    return h("div.empty", h("h2", "Getting ready"), text, preparationView(pool.progress));
  }
  const [title, text] = PAUSES[done ?? waiting] ?? PAUSES[done ? "exhausted" : "computing"];
  const link = (kind, page, words) => h(`a.button${kind}`, { href: root + poolPath + page }, words);
  const links = me.is_admin
    ? [done && link(".primary", "/download", "Download the labels"), link("", "", "Open the dashboard")]
    : link("", "/history", "Review my answers");
  const isLasting = Boolean(done) || waiting === "admin";
  return h("div.empty", h("h2", title), h("p", text), isLasting && h("p.actions", links));
}

/** What holds up the traffic: a Problem, or null while the server is merely slow. */
export function troubleView(trouble, unsent) {
  const count = countInWords(unsent);
  const kept = count && ` ${count} safe in this browser.`;
  if (!trouble) return ["The server is slow to answer.", kept, " Still waiting…"];
  if (trouble.status === 401) {
    return ["You have been logged out.", kept, " ", h("a", { href: loginUrl() }, "Log in again"), " to go on."];
  }
  const isLost = [0, 502, 504].includes(trouble.status);
  return [isLost ? "The connection is lost." : trouble.message, kept, " Trying again…"];
}

/** The counts in words, and the share of the work that is done, if that is known. */
export function tally({ answers, left }, pool, done) {
  const answered = counted(answers, "answer");
  const { forecast, end } = answersExpected(pool);
  if (done) return [[answered], 1];
  if (end === Infinity) return [[answered], null];
  const toGo = Math.min(end - answers, left);
  if (toGo <= 0) return [[answered], 0.98];
  const isForecast = answers + toGo === forecast;
  const words = isForecast ? `perhaps ${roughly(toGo)}` : counted(toGo, "row");
  return [[answered, `${words} to go`], answers / (answers + toGo)];
}
