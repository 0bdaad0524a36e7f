// The labeling page. A key changes the screen at once, and the courier tells the server later.

import { Courier } from "../labeling/courier.js";
import { Hand } from "../labeling/hand.js";
import { LabelBar } from "../labeling/label-bar.js";
import { unsent } from "../labeling/outbox.js";
import { pauseView, refusalText, tally, troubleView } from "../labeling/wording.js";
import { ask, textField } from "../lib/dialogs.js";
import { button, byId, fill, h, whenChanged } from "../lib/dom.js";
import { ALONE, rowView } from "../lib/row.js";

const ACTIONS = { ArrowLeft: undo, ArrowRight: skip, "?": skipWithNote };

const hand = new Hand();
const bar = new LabelBar(byId("labels"), (label, event) => answer({ label_id: label.id }, event));
const courier = new Courier(hand, Number(byId("desk").dataset.leaseSeconds), { changed: draw, refused });

/** The query on the screen, and since when its row has been there in full. */
let shown = { query: null, since: Infinity };

/** Whether the person had the row before their eyes when they pressed. Says so if not. */
function wasShown(event) {
  const seen = shown.since <= event.timeStamp;
  const isEarly = !seen && !courier.reply?.done;
  fill(byId("too-early"), isEarly && "No row was showing, so that did nothing.");
  return seen;
}

function answer(body, event) {
  // The second click of a double click would land on the next row.
  if (event.detail > 1 && event.timeStamp - shown.since < 250) return;
  if (wasShown(event)) act(() => hand.answer(body));
}

function skip(event) {
  // A picture that will not load must not stop the work.
  if (isBroken(hand.current)) act(() => hand.answer({ skip: true }));
  else answer({ skip: true }, event);
}

async function skipWithNote(event) {
  if (!isBroken(hand.current) && !wasShown(event)) return;
  const query = hand.current;
  const field = textField("What should the admin know?", "note", {
    placeholder: "None of these fits",
    maxlength: 2000,
  });
  const values = await ask("Skip with a note", field, "Skip", (given) => given);
  if (values && hand.current === query) act(() => hand.answer({ skip: true, note: values.note }));
}

function undo() {
  if (hand.trail.length) act(() => hand.undo());
}

function act(change) {
  change();
  courier.run();
  draw();
}

function refused(change) {
  const note = h("p.note.bad", refusalText(change), button("", "OK", () => note.remove()));
  byId("refusals").append(note);
}

/** A query's row as nodes. They are made when it arrives, so its picture loads ahead of time. */
function viewOf(query) {
  if (!query.view) {
    query.view = rowView(query, ALONE);
    query.picture = query.view.querySelector("img");
    query.picture?.addEventListener("load", drawStage);
    query.picture?.addEventListener("error", () => {
      query.picture.alt = "The picture did not load. Trying again…";
      setTimeout(() => hand.queries.includes(query) && (query.picture.src = query.image_url), 2000);
    });
  }
  return query.view;
}

const isBroken = (query) => query?.picture?.complete && !query.picture.naturalWidth;

function drawStage() {
  const query = hand.current ?? null;
  const stage = byId("stage");
  if (query) {
    whenChanged(stage, query.id, () => {
      fill(stage, viewOf(query));
      scrollTo(0, 0);
    });
  } else {
    // Until the last answer has been sent, an earlier reason for a pause may not hold.
    const reply = unsent().length ? null : courier.reply;
    const { pool } = courier;
    whenChanged(stage, [reply?.done, reply?.waiting, pool.progress], () =>
      fill(stage, reply ? pauseView(reply, pool) : h("div.empty", h("p", "Getting the next row…"))),
    );
  }
  const isNew = query !== shown.query;
  if (isNew) shown = { query, since: Infinity };
  const isComplete = query && (!query.picture || query.picture.naturalWidth > 0);
  if (isComplete && shown.since === Infinity) shown.since = performance.now();
  const classes = document.querySelector(".bar").classList;
  classes.toggle("idle", !isComplete);
  classes.toggle("finished", !query && Boolean(courier.reply?.done));
  if (isNew) bar.reset(query?.likely ?? []);
}

function draw() {
  const { pool, trouble, reply } = courier;
  const waiting = unsent().length;
  whenChanged(byId("labels"), pool.labels, () => bar.setLabels(pool.labels));
  whenChanged(byId("instructions"), pool.instructions, (instructions) => {
    instructions.hidden = !pool.instructions.trim();
    fill(instructions.querySelector("p"), pool.instructions);
  });
  whenChanged(byId("trouble"), trouble && [trouble.status, waiting], (note) =>
    fill(note, trouble && troubleView(trouble, waiting)),
  );
  const [words, share] = tally(courier.labeled, pool, reply?.done);
  fill(byId("tally"), words);
  Object.assign(byId("progress"), { hidden: share === null, value: share ?? 0 });
  fill(byId("saved"), waiting ? "Saving…" : "All saved");

  const last = hand.trail.at(-1);
  const given = pool.labels.find((label) => label.id === last?.label_id);
  byId("undo").disabled = !last;
  fill(byId("last"), last?.label_id === null ? "skip" : given?.name);
  drawStage();
  hand.queries.forEach(viewOf);
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  if (event.repeat) {
    // A held Enter would click the button in focus again and again.
    if (event.key === "Enter" || (event.key in ACTIONS && !bar.isTyping)) event.preventDefault();
  } else if (event.key in ACTIONS && !bar.isTyping) {
    if (event.shiftKey && event.key !== "?") return;
    event.preventDefault();
    ACTIONS[event.key](event);
  } else {
    bar.press(event);
  }
});
byId("undo").addEventListener("click", undo);
byId("skip").addEventListener("click", skip);
byId("note").addEventListener("click", skipWithNote);

// A clicked label must not keep the focus, or Space, meant to scroll, would give it again.
document.querySelector(".bar").addEventListener("mousedown", (event) => {
  if (event.target.closest("button")) event.preventDefault();
});
document.querySelector(".top").addEventListener(
  "click",
  (event) => {
    const exit = event.target.closest("a:not([aria-current]), #log-out");
    if (!exit || event.ctrlKey || event.metaKey || event.shiftKey) return;
    courier.leave();
    draw();
  },
  { capture: true },
);
for (const type of ["keydown", "pointermove", "pointerdown", "scroll"]) {
  addEventListener(type, () => courier.touch(), { passive: true });
}
for (const type of ["online", "visibilitychange"]) addEventListener(type, () => courier.run());

draw();
courier.run();
