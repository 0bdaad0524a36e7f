// What every page has: the way out, word of a deleted pool, and a last resort for failed calls.

import { logOut, lookAfterAnswers } from "../labeling/every-page.js";
import { Problem, checkPool, poolIsGone, serverIsSlow } from "./api.js";
import { byId, h, toast } from "./dom.js";
import { loginUrl, me, pool, root } from "./page.js";

const CHECK_SECONDS = 15;

if (me) lookAfterAnswers();
byId("log-out")?.addEventListener("click", logOut);

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Problem)) return;
  event.preventDefault();
  if (event.reason.status === 401) location.assign(loginUrl());
  else if (!poolIsGone) toast(event.reason.message, "bad");
});

/** The page's own content is only hidden, because its script may still be at work on it. */
function showPoolIsGone() {
  // To an annotator, the server does not say which of the two happened.
  const [title, text] = me.is_admin
    ? ["This pool was deleted", "Its rows and answers are gone."]
    : ["This pool is no longer open to you", "It was deleted, or an admin took you off it."];
  const link = h("a.button", { href: `${root}/` }, "Go to your pools");
  const notice = h("section.card.stack.solo", { role: "alert" }, h("h1", title), h("p", text), h("p", link));
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  for (const part of document.querySelectorAll("main, .tabs")) part.hidden = true;
  byId("main").after(h("main", notice));
}

if (pool) {
  addEventListener("poolgone", showPoolIsGone);
  addEventListener("poolback", () => location.reload());
  // An annotator can be put back on a pool, but a deleted pool never returns.
  const check = () => document.hidden || serverIsSlow || (poolIsGone && me.is_admin) || checkPool();
  document.addEventListener("visibilitychange", check);
  setInterval(check, 1000 * CHECK_SECONDS);
}

// A page that comes back from the browser's history would show an old state.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// On a phone, the current tab may be out of view.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentElement.scrollTo(tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2, 0);
