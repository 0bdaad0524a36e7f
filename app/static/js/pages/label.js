// The labeling page. A key changes the screen at once, and the courier tells the server later.

import { Courier } from "../labeling/courier.js";
import { Hand } from "../labeling/hand.js";
import { showInstructions } from "../labeling/instructions.js";
import { LabelBar } from "../labeling/label-bar.js";
import { unsent } from "../labeling/outbox.js";
import { dropSecondClicks } from "../labeling/second-click.js";
import { Stage } from "../labeling/stage.js";
import { COST_OF_A_CHANGE, pauseView, tally, troubleView } from "../labeling/wording.js";
import { serverIsSlow } from "../lib/api.js";
import { ask, askFirst, textField } from "../lib/dialogs.js";
import { byId, fill, h, whenChanged } from "../lib/dom.js";

const ACTIONS = { ArrowLeft: undo, ArrowRight: skip, "?": skipWithNote, "+": () => stage.enlargePicture() };
const REMARK_SECONDS = 3;

const hand = new Hand();
const stage = new Stage(draw);
const bar = new LabelBar(byId("labels"), { choose: answer, arranged: drawInstructions });
const courier = new Courier(hand, Number(byId("desk").dataset.leaseSeconds), draw);
let remarkTimer;

/** Say for a moment why a key or a click did nothing. */
function remark(text) {
  fill(byId("remark"), text);
  clearTimeout(remarkTimer);
  remarkTimer = setTimeout(() => fill(byId("remark")), 1000 * REMARK_SECONDS);
}

function wasShown(event) {
  const seen = stage.wasShownAt(event);
  const cause = hand.current && !hand.current.view.matches(".loading") ? "The row was not ready" : "No row was showing";
  remark(!seen && !courier.reply?.done && `${cause}, so that did nothing.`);
  return seen;
}

/** A picture that will not load must not stop the work. */
const maySkip = (event) => stage.hasBrokenPicture || wasShown(event);

function answer(label, event) {
  if (bar.movedJustBefore(event)) remark("The labels have just changed, so that did nothing.");
  else if (wasShown(event)) act(() => hand.answer(label));
}

function skip(event) {
  if (maySkip(event)) act(() => hand.answer(null));
}

async function skipWithNote(event) {
  if (!maySkip(event)) return;
  const query = hand.current;
  const field = textField("What should the admin know?", "note", {
    value: query.note,
    placeholder: "None of these fits",
    maxlength: 2000,
  });
  const values = await ask("Skip with a note", field, "Skip", (given) => given);
  if (values && hand.current === query) act(() => hand.answer(null, values.note));
}

async function undo() {
  const last = hand.trail.at(-1);
  if (!last) return;
  const { reply, pool } = courier;
  const isCertified = reply?.certified || (reply?.done && pool.certificate && !pool.certificate.stale);
  if (isCertified && !(await askFirst("Undo your last answer?", COST_OF_A_CHANGE, "Undo it", () => true))) return;
  if (hand.trail.at(-1)?.id === last.id) act(() => hand.undo());
}

function act(change) {
  change();
  drawStage({ isExpected: true });
  courier.run();
  draw();
}

function drawInstructions() {
  showInstructions(courier.pool.instructions, bar.hiddenDescriptions);
}

/** `isExpected` says that the person has just asked for another row. */
function drawStage({ isExpected = false } = {}) {
  const { pool } = courier;
  // Until the last answer has been sent, an earlier reason for a pause may not hold.
  const reply = unsent(pool).length ? null : courier.reply;
  if (!hand.current) {
    const view = () => (reply ? pauseView(reply, pool) : h("div.empty", h("p", "Getting the next row…")));
    stage.say([reply?.done, reply?.waiting, pool.progress], view);
  } else if (stage.show(hand.current, { isExpected })) {
    bar.reset(hand.current.likely ?? []);
  }
  byId("bar").classList.toggle("idle", !stage.isComplete);
  byId("bar").classList.toggle("finished", !hand.current && Boolean(reply?.done));
  for (const query of hand.queries) stage.prepare(query);
}

function draw() {
  const { pool, trouble, reply, counts } = courier;
  const waiting = unsent(pool);
  whenChanged(byId("labels"), pool.labels, () => bar.setLabels(pool.labels));
  drawInstructions();
  whenChanged(byId("trouble"), [trouble?.message, serverIsSlow, waiting.length], (note) =>
    fill(note, (trouble || serverIsSlow) && troubleView(trouble, waiting)),
  );
  const [words, share] = tally(counts, pool, reply?.done);
  fill(byId("tally"), words.map((part, at) => [at > 0 && " · ", h("span", part)]));
  byId("progress").classList.toggle("unknown", share === null);
  byId("progress").value = share ?? 0;
  fill(byId("saved"), !waiting.length ? "All saved" : trouble ? "Not saved yet" : "Saving…");

  const last = hand.trail.at(-1);
  const given = pool.labels.find((label) => label.id === last?.label_id);
  byId("undo").disabled = !last;
  fill(byId("last"), last?.label_id === null ? "skip" : given?.name);
  drawStage();
}

/** Space and the arrows belong to a control or a panel that has the focus. */
const mayScroll = ({ target }) => target === document.body || (bar.holds(target) && !bar.isTyping);

addEventListener("keydown", (event) => {
  // AltGr, which some keyboards need for a digit or a sign, is reported as Ctrl with Alt.
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isChord || event.isComposing || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const isAction = event.key in ACTIONS && !bar.isTyping;
  if (mayScroll(event) && stage.scrollBy(event)) {
    event.preventDefault();
  } else if (event.repeat) {
    // A held Enter would click the button in focus again and again.
    if (event.key === "Enter" || isAction) event.preventDefault();
  } else if (isAction) {
    if (event.shiftKey && event.key.startsWith("Arrow")) return;
    event.preventDefault();
    ACTIONS[event.key](event);
  } else {
    bar.press(event);
  }
});
byId("undo").addEventListener("click", undo);
byId("skip").addEventListener("click", skip);
byId("note").addEventListener("click", skipWithNote);
dropSecondClicks();

// A clicked button must not keep the focus, or Space, meant to scroll, would press it again.
byId("main").addEventListener("mousedown", (event) => {
  if (event.target.closest("button")) event.preventDefault();
});
document.querySelector(".top").addEventListener("click", (event) => {
  const opensAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (event.target.closest("a:not([aria-current])") && !opensAnotherTab) courier.leave();
});
addEventListener("loggingout", () => courier.leave());
addEventListener("slowness", draw);
for (const type of ["keydown", "pointermove", "pointerdown", "wheel"]) {
  addEventListener(type, () => courier.touch(), { passive: true });
}
for (const type of ["online", "visibilitychange"]) addEventListener(type, () => courier.run());

draw();
courier.run();
