// Building pages from nodes. Nothing here parses HTML, so users' text can only ever be text.

export const byId = (id) => document.getElementById(id);

const isContent = (child) => child !== null && child !== undefined && child !== false && child !== "";
const contentOf = (children) => children.flat(Infinity).filter(isContent);

/** An element: `h("a.button", { href }, "Text")`. Keys such as `onclick` take functions. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isContent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...contentOf(children));
  return element;
}

/** Replace an element's content. The focus moves to a new element that has the old one's id. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...contentOf(children));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

const drawn = new WeakMap();

/** Call `draw` only if `data` has changed, so that polling does not redraw what someone is reading. */
export function whenChanged(element, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  draw(element);
}

/** A name that may wrap after an underscore. If it is written right to left, its neighbors are not. */
export function nameView(name) {
  return h("bdi", name.split(/(?<=_)/).map((part, at) => [at > 0 && h("wbr"), part]));
}

export function button(kind, content, onclick, attributes = {}) {
  return h(`button${kind}`, { type: "button", onclick, ...attributes }, content);
}

/**
 * A table. A heading that starts with `#` is of a column of numbers, and `_` hides a heading.
 * With the `kind` ".stacks", a narrow screen shows each row as a block with a title on each cell.
 */
export function table(name, headings, rows, kind = "") {
  const align = (at) => (headings[at].startsWith("#") ? ".number" : "");
  const title = (at) => (headings[at].startsWith("_") ? null : headings[at].replace("#", ""));
  const heading = (text, at) => h(`th${align(at)}`, title(at) ?? h("span.unseen", text.slice(1)));
  const cell = (content, at) =>
    at ? h(`td${align(at)}`, { "data-title": title(at) }, content) : h(`th${align(at)}`, { scope: "row" }, content);
  return h(
    "div.scroller",
    { tabindex: 0, role: "group", "aria-label": name },
    h(`table${kind}`, h("thead", h("tr", headings.map(heading))), h("tbody", rows.map((cells) => h("tr", cells.map(cell))))),
  );
}

export function toast(message, kind = "good") {
  const note = h(`p.note.${kind}`, message);
  fill(byId("toasts"), note);
  setTimeout(() => note.remove(), kind === "good" ? 4000 : 12000);
}
