// The labeling page. A key changes the screen at once, and the courier tells the server later.

import { Courier } from "../labeling/courier.js";
import { Hand } from "../labeling/hand.js";
import { showInstructions } from "../labeling/instructions.js";
import { LabelBar } from "../labeling/label-bar.js";
import { unsent } from "../labeling/outbox.js";
import { dropSecondClicks } from "../labeling/second-click.js";
import { Stage } from "../labeling/stage.js";
import { COST_OF_A_CHANGE, answerInWords, pauseView, tally, troubleView } from "../labeling/wording.js";
import { serverIsSlow } from "../lib/api.js";
import { ask, askFirst, textField } from "../lib/dialogs.js";
import { byId, fill, h, whenChanged } from "../lib/dom.js";
import { labelsWith } from "../lib/new-labels.js";
import { isMulti } from "../lib/page.js";
import { NONE, Ticks } from "../lib/ticks.js";

const ACTIONS = {
  ArrowLeft: undo,
  ArrowRight: skip,
  "?": skipWithNote,
  "+": () => stage.enlargePicture(),
  ...(isMulti && { "-": saveNone, Enter: saveTicks }),
};
const REMARK_SECONDS = 3;
const listed = new Intl.ListFormat("en");

const hand = new Hand();
const stage = new Stage(draw);
const ticks = isMulti ? new Ticks() : null;
const bar = new LabelBar(byId("labels"), { choose, arranged: drawInstructions, ticks });
const courier = new Courier(hand, Number(byId("desk").dataset.leaseSeconds), draw);
let remarkTimer;
let shownLabels = courier.pool.labels;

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

const answer = (labels) => act(() => hand.answer(labels, courier.pool));

function choose(label, event) {
  if (bar.movedJustBefore(event)) return remark("The labels have just changed, so that did nothing.");
  if (!wasShown(event)) return;
  if (ticks) ticks.toggle(label.id);
  else answer([label]);
}

/** An Enter too many must not say that no label applies, so that has a key of its own. */
function saveTicks(event) {
  if (!wasShown(event)) return;
  if (ticks.labels.length) answer(ticks.labels);
  else remark(`Nothing is ticked. If no label applies, choose “${NONE}”.`);
}

function saveNone(event) {
  if (!wasShown(event)) return;
  if (ticks.labels.length) remark(`Take the ticks off first, if you mean “${NONE}”.`);
  else answer([]);
}

function skip(event) {
  if (maySkip(event)) act(() => hand.skip());
}

async function skipWithNote(event) {
  if (!maySkip(event)) return;
  const query = hand.current;
  const field = textField("What should the admin know?", "note", {
    value: query.note,
    placeholder: isMulti ? "A label is missing" : "None of these fits",
    maxlength: 2000,
  });
  const values = await ask("Skip with a note", field, "Skip", (given) => given);
  if (values && hand.current === query) act(() => hand.skip(values.note));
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
    if (ticks?.ids.length) ticks.set([]);
  } else if (stage.show(hand.current, { isExpected })) {
    bar.reset(hand.current.likely ?? []);
    ticks?.set(hand.current.ticked ?? hand.current.label_ids ?? []);
  }
  const parts = labelsWith(hand.current?.among ?? [], pool).map(({ name }) => `“${name}”`);
  whenChanged(byId("among"), parts, (note) => fill(note, parts.length > 1 && `This row’s label was split into ${listed.format(parts)}. Which fits?`));
  byId("bar").classList.toggle("idle", !stage.isComplete);
  byId("bar").classList.toggle("finished", !hand.current && Boolean(reply?.done));
  for (const query of hand.queries) stage.prepare(query);
}

function drawLabels() {
  const { labels, options } = courier.pool;
  bar.setLabels(labels, options.open_labels);
  ticks?.setLabels(courier.pool);
  // From now on, leaving a new label unticked says that it does not apply.
  const added = labels.filter(({ id }) => !shownLabels.some((old) => old.id === id));
  if (ticks && added.length) remark(`New among the labels: ${answerInWords(added)}`);
  shownLabels = labels;
}

function lastInWords({ label_ids }, pool) {
  return label_ids ? answerInWords(labelsWith(label_ids, pool)) : "skip";
}

function draw() {
  const { pool, trouble, reply, counts } = courier;
  const waiting = unsent(pool);
  whenChanged(byId("labels"), [pool.labels, pool.options.open_labels], drawLabels);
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
  byId("undo").disabled = !last;
  fill(byId("last"), last && lastInWords(last, pool));
  drawStage();
}

/** Space and the arrows belong to a control or a panel that has the focus. */
const mayScroll = ({ target }) => target === document.body || (bar.holds(target) && !bar.isTyping);

addEventListener("keydown", (event) => {
  // AltGr, which some keyboards need for a digit or a sign, is reported as Ctrl with Alt.
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isChord || event.isComposing || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const pressesControl = event.key === "Enter" && event.target.matches("button, a");
  const isAction = event.key in ACTIONS && !bar.isTyping && !pressesControl;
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
if (ticks) {
  byId("ticks").append(ticks.element);
  byId("save").addEventListener("click", saveTicks);
  byId("none").addEventListener("click", saveNone);
  ticks.onChange(() => {
    // They are kept with the query, so an undo brings them back.
    if (stage.query) stage.query.ticked = ticks.ids;
    byId("bar").classList.toggle("ticked", ticks.ids.length > 0);
  });
}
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
