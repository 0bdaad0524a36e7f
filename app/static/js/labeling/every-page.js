// What every page does for a person's answers: it sends those that wait, and shows what became of them.

import { call, serverIsSlow } from "../lib/api.js";
import { askFirst } from "../lib/dialogs.js";
import { byId, fill, h } from "../lib/dom.js";
import { pool, root } from "../lib/page.js";
import { countInWords, leftovers, sendLeftovers } from "./leftovers.js";
import { showRefusals } from "./refusals.js";

const RETRY_SECONDS = 5;
const LOGOUT_PATIENCE_SECONDS = 2;

const notSaved = (changes) => `${countInWords(changes) || "Your last change is"} not saved yet`;

export function lookAfterAnswers() {
  // The labeling page has a place for notices, and looks after its own pool's changes.
  const ownPool = byId("notices") && pool;
  const notices = byId("notices") ?? document.body.appendChild(h("div.floating", { id: "notices" }));
  const status = h("p.note.warn", { "aria-live": "polite" });
  const refusals = h("div.refusals");
  notices.append(status, refusals);
  showRefusals(refusals);

  let stuck = [];
  function draw() {
    const slowness = serverIsSlow && !ownPool && "The server is slow to answer. Still waiting…";
    fill(status, stuck.length ? `${notSaved(stuck)}. Trying again…` : slowness);
  }
  async function send() {
    await sendLeftovers(ownPool);
    stuck = leftovers(ownPool);
    draw();
  }
  addEventListener("slowness", draw);
  addEventListener("online", send);
  setInterval(send, 1000 * RETRY_SECONDS);
  send();
}

async function endLogin() {
  dispatchEvent(new Event("loggingout"));
  await call("POST", "/logout");
  location.assign(`${root}/login`);
}

/** Log out, but not in silence while answers wait to be sent. */
export async function logOut() {
  await Promise.race([sendLeftovers(), new Promise((resolve) => setTimeout(resolve, 1000 * LOGOUT_PATIENCE_SECONDS))]);
  if (!leftovers().length) return endLogin();
  if (document.querySelector("dialog[open]")) return;
  const consequence = "What is not saved stays in this browser, and is sent only when you log in here again.";
  await askFirst(notSaved(leftovers()), consequence, "Log out anyway", endLogin);
}
