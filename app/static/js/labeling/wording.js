// What the labeling page tells people. None of it is technical.

import { h } from "../lib/dom.js";
import { counted, roughly } from "../lib/format.js";
import { loginUrl, me, poolPath, root } from "../lib/page.js";
import { preparationView } from "../lib/preparation.js";
import { answersExpected } from "../lib/progress.js";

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
    "An admin has to look at this project before there is more to label. This page then goes on by itself.",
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

export function troubleView({ status, message }, unsent) {
  const kept = unsent > 0 && ` ${counted(unsent, "answer is", "answers are")} safe in this browser.`;
  if (status === 401) {
    return ["You have been logged out.", kept, " ", h("a", { href: loginUrl() }, "Log in again"), " to go on."];
  }
  if (status === 404) return "This project was deleted, or you are no longer part of it. Ask an admin.";
  const isLost = [0, 502, 504].includes(status);
  return [isLost ? "The connection is lost." : message, kept, " Trying again…"];
}

export function refusalText({ row, answer }) {
  return (
    `Your ${answer ? "answer" : "undo"} for row ${row} was not saved. Meanwhile, that row was ` +
    "answered by someone else, changed in another window, or taken back by an admin."
  );
}

/** The count in words, and the share of the work that is done, if that is known. */
export function tally(labeled, pool, done) {
  const answered = `${counted(labeled, "row")} answered`;
  const { forecast, end } = answersExpected(pool);
  if (done) return [answered, 1];
  if (end === Infinity) return [answered, null];
  if (end <= labeled) return [answered, 0.98];
  const left = end === forecast ? `perhaps ${roughly(end - labeled)}` : counted(end - labeled, "row");
  return [`${answered} · ${left} to go`, labeled / end];
}
