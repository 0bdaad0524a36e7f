// All traffic of the labeling page: it empties the outbox in order, then fills the hand.
// One request is under way at a time, so each reply shows every change that was sent before it.

import { Problem, call } from "../lib/api.js";
import { pool, poolPath } from "../lib/page.js";
import { checkIdentity, deliver, request } from "./delivery.js";
import { HAND_SIZE, MOST_UNDOS } from "./hand.js";
import { isOpenElsewhere, markThisTab } from "./other-tabs.js";
import { onChangeElsewhere, unsent } from "./outbox.js";
import { onRefusal } from "./refusals.js";
import { placeOf } from "./shelf.js";

const REFRESH_SECONDS = 10;
/** After so long without a sign of the person, their rows are left to lapse for others. */
const IDLE_SECONDS = 300;

const now = () => performance.now() / 1000;

export class Courier {
  pool = pool;
  /** The last reply to a request for queries, unless an answer has been sent since. */
  reply = null;
  /** How many answers everyone together has given, and how many more can be asked for at most. */
  counts = { answers: pool.answers, left: pool.rows - pool.labeled };
  /** The Problem that holds up the traffic, if any. */
  trouble = null;

  #hand;
  #changed;
  #leaseSeconds;
  #renewEvery;
  #timer;
  #busy = false;
  #again = false;
  #failures = 0;
  #hasTrail = false;
  #hasLeft = false;
  #activeAt = now();
  #refreshedAt = now();
  #labelsVersion = null;

  /** `changed()` is called whenever there may be something new to show. */
  constructor(hand, leaseSeconds, changed) {
    this.#hand = hand;
    this.#changed = changed;
    this.#leaseSeconds = leaseSeconds;
    this.#renewEvery = Math.min(REFRESH_SECONDS, leaseSeconds / 3);
    onRefusal((refusal) => refusal.reason === "overruled" || this.#forget(refusal));
    // The person is at work in that other tab, so no row changes under their finger here.
    onChangeElsewhere((change) => this.#forget(change));
  }

  get #isAttended() {
    return !document.hidden && now() - this.#activeAt < IDLE_SECONDS;
  }

  /** A person who waits for a row has nothing to touch, so the page goes on asking for them. */
  get #wantsRows() {
    const isWaiting = !document.hidden && !this.#hand.current && !this.reply?.done;
    return !this.#hasLeft && (this.#isAttended || isWaiting);
  }

  /** Note that the person is there. */
  touch() {
    const wasAttended = this.#isAttended;
    this.#activeAt = now();
    if (!wasAttended) this.run();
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
        this.#changed();
      }
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      [this.trouble, this.#failures] = [error, this.#failures + 1];
      this.#changed();
    } finally {
      this.#busy = false;
      this.#timer = setTimeout(() => this.run(), 1000 * this.#pause());
    }
  }

  /** Give the unanswered rows back, so that nobody waits for their leases to lapse. */
  leave() {
    if (isOpenElsewhere()) return;
    this.#hasLeft = true;
    for (const id of this.#hand.putDown()) {
      // If this fails, the lease lapses by itself.
      call("DELETE", `/queries/${id}/lease`, undefined, { keepalive: true }).catch(() => {});
    }
    // The page is still here if the person stopped the browser.
    setTimeout(() => (this.#hasLeft = false), 1000 * REFRESH_SECONDS);
    this.#changed();
  }

  async #round() {
    if (this.trouble?.status === 401) await checkIdentity();
    let brought = null;
    for (let change; (change = unsent(pool)[0]); ) brought = await this.#send(change);
    this.#again = false;
    if (brought && this.#hasTrail) await this.#refreshIfDue(brought);
    else if (this.#wantsRows) await this.#fillHand();
    // Only a reply from the server shows that the trouble is over.
    else if (this.trouble) await this.#refreshPool();
  }

  /** The last change in the outbox also fills the hand, if it can. Resolves to that reply. */
  async #send(change) {
    this.reply = null;
    // With an empty hand the server may wait for a row, and the answer would look unsaved meanwhile.
    const fills = unsent(pool).length === 1 && this.#hand.current && this.#isAttended && !this.#hasLeft && !this.trouble;
    if (fills) markThisTab(this.#leaseSeconds);
    const outcome = await deliver(change, fills ? HAND_SIZE : undefined);
    if (outcome?.next) {
      this.#adopt(outcome.next);
    } else if (outcome) {
      const { answers, left } = this.counts;
      this.counts = { answers: outcome.answers, left: left - (outcome.answers - answers) };
    }
    this.#changed();
    return outcome?.next;
  }

  async #fillHand() {
    markThisTab(this.#leaseSeconds);
    // Someone who may have walked away gets one row, so that few are kept from the others.
    const count = this.#isAttended ? HAND_SIZE : 1;
    const [reply, past] = await Promise.all([
      request("POST", `${poolPath}/queries`, { count }),
      !this.#hasTrail && request("GET", `${poolPath}/history?limit=${MOST_UNDOS}`),
    ]);
    if (past) this.#hand.adoptTrail(past.items.reverse());
    this.#hasTrail ||= Boolean(past);
    this.#adopt(reply);
    this.#changed();
    await this.#refreshIfDue(reply);
  }

  #adopt(reply) {
    this.reply = reply;
    this.counts = { answers: reply.answers, left: reply.rows_left };
    this.#hand.adopt(reply.queries);
  }

  async #refreshIfDue(reply) {
    const hasOtherLabels = (this.#labelsVersion ??= reply.labels_version) !== reply.labels_version;
    if (hasOtherLabels || !this.#hand.current || now() - this.#refreshedAt >= this.#renewEvery) await this.#refreshPool();
    this.#labelsVersion = reply.labels_version;
  }

  async #refreshPool() {
    this.pool = await request("GET", poolPath);
    this.#refreshedAt = now();
  }

  /** Drop a query that is no longer as this page knew it. The server's history says what stands. */
  #forget({ place, query }) {
    if (place !== placeOf(pool)) return;
    this.#hand.forget(query);
    this.#hasTrail = false;
    this.#changed();
    if (!document.hidden) this.run();
  }

  #pause() {
    if (this.#failures) return Math.min(2 ** (this.#failures - 2), REFRESH_SECONDS);
    const isShort = this.reply && !this.reply.done && this.#hand.queries.length < HAND_SIZE;
    return Math.min(this.#renewEvery, isShort ? (this.reply.retry_after ?? 2) : Infinity);
  }
}
