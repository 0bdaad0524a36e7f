// The server's notes on a file, and the facts of how it was read, in the words of the pages.

import { h } from "./dom.js";
import { counted } from "./format.js";
import { inPageWords, nameFields } from "./page-words.js";

// The pages set these options through the table of columns, or on another page than the note's.
nameFields({
  feature_columns: "Learn from it",
  ignore_columns: "Leave it out",
  label_column: "Known labels",
  prediction_column: "A model’s labels",
  confidence_column: "That model’s confidence",
  multi_label: "Several labels a row",
  label_separator: "Between labels",
  label_descriptions: "What the labels mean",
  display_columns: "Annotators see it",
  image_shape: "Picture size",
  header_row: "Header row",
  image_table: "Table in the zip",
  strategy_options: "Strategy options",
  target_error: "Target error",
  target_recall: "Target recall",
  target_precision: "Target precision",
  find: "Label to find",
  scope: "Scope",
  count_labels: "Count the labels",
});

/** A note tells a program to list a column in an option. On a page, one chooses the column's role. */
const A_CURE = /name (it|them|one|the rest) (?:in|as) (?=(?:feature_columns|ignore_columns|label_column)\b)/g;

/** A pattern of columns has a field of its own. */
const A_PATTERN = /\blabel_column(?= to \*)/g;

export const noteText = (note) => inPageWords(note.replace(A_CURE, "give $1 the role ").replace(A_PATTERN, "“A column for each label”"));

export const noteItems = (notes) => notes.map((note) => h("li", noteText(note)));

/** A line such as "90 rows, 3 columns · format: csv · encoding: utf-8". */
export function readingView({ rows, columns, detected }) {
  const facts = Object.entries(detected).filter(([name]) => name !== "header_in_doubt").map(([name, value]) => {
    const spelled = typeof value === "string" && value.trim().length <= 1 ? JSON.stringify(value) : value;
    return ` · ${name.replaceAll("_", " ")}: ${spelled}`;
  });
  return h("p", h("strong", `${counted(rows, "row")}, ${counted(columns.length, "column")}`), h("span.muted", facts));
}

/** The pictures of a file's first rows, if it has any. */
export function picturesView(pictures) {
  const picture = (src, row) => h("img", { src, alt: `The picture in row ${row} of the file` });
  return pictures.length > 0 && h("div.thumbnails", pictures.map(picture));
}
