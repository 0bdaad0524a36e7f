// All traffic of the labeling page: it empties the outbox in order, then fills the hand.
// One request is under way at a time, so each reply shows every change that was sent before it.

import { Problem, call } from "../lib/api.js";
import { me, pool, poolPath } from "../lib/page.js";
import { HAND_SIZE, MOST_UNDOS } from "./hand.js";
import * as outbox from "./outbox.js";

const PATIENCE_SECONDS = 20;
const REFRESH_SECONDS = 10;
/** After so long without a sign of the person, their rows are left to lapse for others. */
const IDLE_SECONDS = 300;
/** Sending these again would not help. */
const REFUSALS = [404, 409, 422];

const now = () => performance.now() / 1000;

function request(method, path, body) {
  return call(method, path, body, { signal: AbortSignal.timeout(1000 * PATIENCE_SECONDS) });
}

export class Courier {
  pool = pool;
  /** The last reply to a request for queries, unless an answer has been sent since. */
  reply = null;
  labeled = pool.labeled;
  /** The Problem that holds up the traffic, if any. */
  trouble = null;

  #hand;
  #listener;
  #renewEvery;
  #timer;
  #busy = false;
  #again = false;
  #failures = 0;
  #hasTrail = false;
  #hasLeft = false;
  #activeAt = now();
  #refreshedAt = now();

  /** `listener` has `changed()` and `refused(change)`. */
  constructor(hand, leaseSeconds, listener) {
    this.#hand = hand;
    this.#listener = listener;
    this.#renewEvery = Math.min(REFRESH_SECONDS, leaseSeconds / 3);
  }

  get #isInUse() {
    return !document.hidden && !this.#hasLeft && now() - this.#activeAt < IDLE_SECONDS;
  }

  /** Note that the person is there. */
  touch() {
    const wasInUse = this.#isInUse;
    this.#activeAt = now();
    if (!wasInUse) this.run();
  }

  async run() {
    this.#again = true;
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    try {
      while (this.#again) {
        await this.#round();
        [this.trouble, this.#failures] = [null, 0];
        this.#listener.changed();
      }
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      [this.trouble, this.#failures] = [error, this.#failures + 1];
      this.#listener.changed();
    } finally {
      this.#busy = false;
      this.#timer = setTimeout(() => this.run(), 1000 * this.#pause());
    }
  }

  /** Give the unanswered rows back, so that nobody waits for their leases to lapse. */
  leave() {
    this.#hasLeft = true;
    for (const { id } of this.#hand.queries.splice(0)) {
      // If this fails, the lease lapses by itself.
      call("DELETE", `/queries/${id}/lease`, undefined, { keepalive: true }).catch(() => {});
    }
    // The page is still here if the person stopped the browser.
    setTimeout(() => (this.#hasLeft = false), 1000 * REFRESH_SECONDS);
  }

  async #round() {
    if (this.trouble?.status === 401) await this.#checkIdentity();
    for (let change; (change = outbox.unsent()[0]); ) await this.#send(change);
    this.#again = false;
    if (!this.#isInUse) return;
    const [reply, past] = await Promise.all([
      request("POST", `${poolPath}/queries`, { count: HAND_SIZE }),
      !this.#hasTrail && request("GET", `${poolPath}/history?limit=${MOST_UNDOS}`),
    ]);
    if (past) [this.#hand.trail, this.#hasTrail] = [past.items.reverse(), true];
    [this.reply, this.labeled] = [reply, reply.labeled];
    this.#hand.adopt(reply.queries);
    this.#listener.changed();
    if (!this.#hand.current || now() - this.#refreshedAt >= this.#renewEvery) {
      this.pool = await request("GET", poolPath);
      this.#refreshedAt = now();
    }
  }

  async #send(change) {
    const { query, revision, answer } = change;
    this.reply = null;
    try {
      const outcome = await (answer
        ? request("PUT", `/queries/${query}/answer`, { ...answer, revision })
        : request("DELETE", `/queries/${query}/answer?revision=${revision}`));
      outbox.acknowledge(change);
      this.labeled = outcome.labeled;
    } catch (error) {
      if (!REFUSALS.includes(error.status)) throw error;
      await this.#checkIdentity();
      if (outbox.abandon(change)) this.#listener.refused(change);
      this.#hand.forget(query);
    }
    this.#listener.changed();
  }

  /** Someone else may have logged in from another tab. The answers then wait for their owner. */
  async #checkIdentity() {
    if ((await request("GET", "/me")).id !== me.id) throw new Problem(401, "Another user logged in.");
  }

  #pause() {
    if (this.#failures) return Math.min(2 ** (this.#failures - 2), REFRESH_SECONDS);
    const isShort = this.reply && !this.reply.done && this.#hand.queries.length < HAND_SIZE;
    return Math.min(this.#renewEvery, isShort ? (this.reply.retry_after ?? 2) : Infinity);
  }
}
