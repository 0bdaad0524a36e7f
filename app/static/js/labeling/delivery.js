// Sending one change from the outbox, and dealing with what the server says to it.

import { Problem, call } from "../lib/api.js";
import { me } from "../lib/page.js";
import * as outbox from "./outbox.js";
import { report } from "./refusals.js";

const PATIENCE_SECONDS = 20;
/** Sending a change again would not help after one of these. */
const REFUSALS = [404, 409, 413, 422];

/** A call that gives up on a frozen server, so that it can be made again. */
export function request(method, path, body) {
  return call(method, path, body, { signal: AbortSignal.timeout(1000 * PATIENCE_SECONDS) });
}

/** Someone else may have logged in from another tab. The answers then wait for their owner. */
export async function checkIdentity() {
  if ((await request("GET", "/me")).id !== me.id) throw new Problem(401, "Another user logged in.");
}

/** Give up on a change that the server refused, and tell the person. Other errors are thrown again. */
export async function giveUp(change, error) {
  if (!REFUSALS.includes(error.status)) throw error;
  await checkIdentity();
  const meant = outbox.abandon(change);
  if (meant) report(meant, error.status === 404 ? "gone" : error.details.reason, error.message);
}

/**
 * Resolves to the server's outcome, or to null if it refused. A failure on the way is thrown.
 * With `next`, an answer also takes so many queries.
 */
export async function deliver(change, next) {
  const { query, revision, answer } = change;
  try {
    // Another browser of the same person may have given the row back while this one showed it.
    const outcome = await (answer
      ? request("PUT", `/queries/${query}/answer`, { ...answer, revision, reclaim: true, next })
      : request("DELETE", `/queries/${query}/answer?revision=${revision}`));
    if (outbox.acknowledge(change) && outcome.overruled && outcome.label_ids !== null) report(change, "overruled");
    return outcome;
  } catch (error) {
    await giveUp(change, error);
    return null;
  }
}
