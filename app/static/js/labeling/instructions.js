// The admin's instructions. Once a person has folded them, they stay folded in this browser.

import { byId, fill, h, nameView, whenChanged } from "../lib/dom.js";
import { pool } from "../lib/page.js";
import { placeOf, storageKey } from "./shelf.js";

/** Holds the text as it was when it was folded, so that a change to it can be pointed out. */
const FOLDED = storageKey("folded", placeOf(pool));
/** Longer instructions stand beside the row where the window is wide enough. */
const SHORT_TEXT = 240;

const [panel, toggle] = [byId("instructions"), byId("fold")];
let shown = { text: "", described: [] };

function draw() {
  const { text, described } = shown;
  const folded = localStorage.getItem(FOLDED);
  toggle.hidden = !text && !described.length;
  panel.hidden = toggle.hidden || folded !== null;
  toggle.setAttribute("aria-expanded", folded === null);
  toggle.querySelector(".badge").hidden = folded === null || folded === text;
}

/** `described` are the labels whose descriptions have no room on their keys. */
export function showInstructions(text, described) {
  shown = { text: text.trim(), described };
  whenChanged(panel, shown, () => {
    const meaning = ({ name, description }) => h("p", h("strong", nameView(name)), ": ", h("bdi", description));
    fill(panel, shown.text && h("p", { dir: "auto" }, shown.text), described.map(meaning));
    panel.classList.toggle("long", panel.textContent.length > SHORT_TEXT || shown.text.split("\n").length > 2);
    draw();
  });
}

toggle.addEventListener("click", () => {
  if (panel.hidden) localStorage.removeItem(FOLDED);
  else localStorage.setItem(FOLDED, shown.text);
  draw();
});
