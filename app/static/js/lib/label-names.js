// Reading label names as people type them.

/** On a single line, the first of these kinds of mark that occurs separates the labels. */
const SEPARATORS = [/\t/, /[;；؛]/, /\|/, /[,，、،]/, /\s\/\s/];

/** The labels in a text: one on each line or, if there is only one line, between separators. */
export function labelsIn(text) {
  const whole = text.trim();
  const separator = [/\n/, ...SEPARATORS].find((mark) => mark.test(whole));
  const parts = separator ? whole.split(separator) : [whole];
  // A list that was pasted from elsewhere often has a comma at the end of each line.
  return parts.map((part) => part.replace(/[,;，；\s]+$/, "").trim()).filter(Boolean);
}
