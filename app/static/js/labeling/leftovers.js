// Changes that a labeling page could not send before it was left. Every page sends them.

import { Problem } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { deliver, giveUp, request } from "./delivery.js";
import { netEffect, unsent } from "./outbox.js";
import { placeOf } from "./shelf.js";

/** Pools of another database that was once served at this address. Their changes are left alone. */
const foreign = new Set();
let sending = null;

/** The waiting changes of all pools, save for one that the page itself looks after. */
export function leftovers(except = null) {
  return unsent().filter(({ place }) => !foreign.has(place) && place !== (except && placeOf(except)));
}

/** Such as "2 answers and 1 undo are", to begin a sentence. Empty if the changes cancel out. */
export function countInWords(changes) {
  const { answers, undos } = netEffect(changes);
  const parts = [answers && counted(answers, "answer"), undos && counted(undos, "undo")].filter(Boolean);
  return parts.length ? `${parts.join(" and ")} ${answers + undos === 1 ? "is" : "are"}` : "";
}

async function sendOne(change) {
  let pool;
  try {
    pool = await request("GET", `/pools/${parseInt(change.place)}`);
  } catch (error) {
    return giveUp(change, error);
  }
  if (placeOf(pool) === change.place) await deliver(change);
  else foreign.add(change.place);
}

async function sendAll(except) {
  try {
    for (let change; (change = leftovers(except)[0]); ) await sendOne(change);
    dispatchEvent(new Event("leftoverssent"));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
}

/** Try once to send them all. A "leftoverssent" event follows if there were some and none is left. */
export async function sendLeftovers(except = null) {
  if (leftovers(except).length) await (sending ??= sendAll(except).finally(() => (sending = null)));
}
