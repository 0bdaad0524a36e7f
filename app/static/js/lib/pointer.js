// Protects a person's aim: a double click acts once, and the control under the pointer stays there.

const CONTROL = "a[href], button, input, select, textarea, label, summary, [role=option]";
/** The controls that act on a click. In a text field, a second click selects a word. */
const ACTING = "a[href], button, label, summary, [role=option], [type=checkbox], [type=radio], [type=file]";
// Not every browser counts taps as it counts clicks, so a second tap is recognized by its time and place.
const DOUBLE_MILLISECONDS = 400;
const DOUBLE_PIXELS = 12;

const page = document.documentElement;
const main = document.getElementById("main");

// Double clicks

/** The last click, if it was on a control that acts. */
let acted = null;
let isSecondPress = false;

function dropSecondPress(event) {
  // A click that comes from the keyboard has a count of 0.
  const isDropped = event.detail > 0 && acted !== null && (isSecondPress || event.detail > 1);
  if (isDropped) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.type === "click" && event.detail > 0) {
    acted = event.target.closest(ACTING) ? event : null;
  }
}

function notePress({ pointerType, timeStamp, clientX, clientY }) {
  isSecondPress =
    pointerType !== "mouse" &&
    acted !== null &&
    timeStamp - acted.timeStamp < DOUBLE_MILLISECONDS &&
    Math.hypot(clientX - acted.clientX, clientY - acted.clientY) < DOUBLE_PIXELS;
}

addEventListener("pointerdown", notePress, true);
addEventListener("mousedown", dropSecondPress, true);
addEventListener("click", dropSecondPress, true);
// An Enter key that is held down would press one button after another.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && !event.target.matches("textarea") && event.preventDefault());

// Redrawing while a button is down

let released = Promise.resolve();

addEventListener("pointerdown", () => {
  const ends = ["pointerup", "pointercancel", "contextmenu", "change", "blur"];
  const listening = new AbortController();
  released = new Promise((resolve) => {
    // The click follows the release at once, and the timer lets it go first.
    for (const type of ends) addEventListener(type, () => setTimeout(resolve), { signal: listening.signal });
    // An open menu of the browser's can swallow the release.
    setTimeout(resolve, 2000);
  }).then(() => listening.abort());
});

/** Resolves once no button is held down. A control that is replaced in mid-click loses the click. */
export const handsOff = () => released;

// Shifts of the page

/** Where the pointer is in the window, and the control there with its place in window and page. */
let point = null;
let aim = null;
/** The empty space that was put above the content, because the page could not scroll up further. */
let spare = 0;

function takeAim() {
  const control = point && document.elementFromPoint(...point)?.closest(CONTROL);
  const top = control?.getBoundingClientRect().top;
  aim = control && main.contains(control) ? { control, top, inPage: top + scrollY } : null;
  // A page that got shorter would otherwise scroll back by itself.
  if (aim) reach(scrollY);
}

function reach(scrolled) {
  page.style.setProperty("--reach", `${Math.floor(scrolled + page.clientHeight)}px`);
}

function setSpare(pixels) {
  spare = pixels;
  page.style.setProperty("--spare", `${pixels}px`);
}

/** If something above the control has grown or shrunk, scroll by as much. */
function keepAim() {
  const control = aim && (aim.control.isConnected ? aim.control : document.getElementById(aim.control.id));
  if (!control?.offsetParent) return;
  const inPage = control.getBoundingClientRect().top + scrollY;
  if (Math.abs(inPage - aim.inPage) < 1) return;
  const wanted = inPage - spare - aim.top;
  setSpare(Math.max(0, -wanted));
  reach(Math.max(0, wanted));
  scrollTo(scrollX, Math.max(0, wanted));
  takeAim();
}

function letGo() {
  point = aim = null;
}

/** Show the top of the page, wherever the pointer is. */
export function scrollToTop() {
  letGo();
  setSpare(0);
  reach(0);
  scrollTo(0, 0);
}

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, ({ clientX, clientY }) => {
    point = [clientX, clientY];
    takeAim();
  });
}
addEventListener("scroll", takeAim);
// Someone who types is looking at the field, and a finger that was lifted points at nothing.
addEventListener("keydown", letGo);
addEventListener("resize", letGo);
page.addEventListener("pointerleave", () => {
  letGo();
  setSpare(0);
});
new MutationObserver(keepAim).observe(main, { subtree: true, childList: true, attributeFilter: ["hidden"] });
// Pictures and charts change their size without a change of the elements.
new ResizeObserver(keepAim).observe(main);
