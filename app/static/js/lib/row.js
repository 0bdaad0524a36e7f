// A row as what it is: a picture, texts, a table of fields, or several of these.

import { button, h } from "./dom.js";
import { number } from "./format.js";
import { pictureView } from "./picture.js";

const LONGEST_FIELD = 60;
const SHORT_TEXT = 280;

/** How much shows at first. Laying out all of a very long text would make the page wait. */
export const ALONE = { characters: 12000, fields: Infinity };
const IN_A_LIST = { characters: 400, fields: 16 };

export function rowView({ row, fields, image_url }, most = IN_A_LIST) {
  const isOnly = fields.length === 1 && !image_url;
  const isText = ({ value }) => isOnly || value.length > LONGEST_FIELD || value.includes("\n");
  const short = fields.filter((field) => !isText(field));
  return h(
    "div.row",
    { "data-row": row },
    image_url && pictureView(image_url, `The picture in row ${row}`),
    fields.filter(isText).map((field) => text(field, !isOnly, most.characters)),
    short.length > 0 && fieldTable(short, most.fields),
  );
}

function text({ name, value }, named, most) {
  const isCut = value.length > 1.2 * most;
  const start = isCut ? `${value.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…` : value;
  const paragraph = h("p", { dir: "auto" }, value.trim() ? start : h("span.muted", "(empty)"));
  const more = button(".quiet", `Show all ${number(value.length)} characters`, () => {
    paragraph.textContent = value;
    more.remove();
  });
  const kind = value.length <= SHORT_TEXT ? ".short" : "";
  return h(`div.text${kind}`, named && h("bdi.name", name), paragraph, isCut && more);
}

function fieldTable(fields, most) {
  const item = ({ name, value }) =>
    h("div", h("dt", h("bdi", name)), h("dd", value.trim() ? h("bdi", value) : h("span.muted", "–")));
  const list = h("dl", fields.slice(0, most).map(item));
  const more = button(".quiet", `Show all ${number(fields.length)} fields`, () => {
    list.append(...fields.slice(most).map(item));
    more.remove();
  });
  return h("div.text", list, fields.length > most && more);
}
