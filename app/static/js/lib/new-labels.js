// Labels that someone has typed and the pool does not have yet. Until it does, the name serves as the id.

/** Equal for names that the server takes to be the same label. */
const keyOf = (name) => name.normalize("NFC").trim().replace(/\s+/g, " ").toLowerCase();

export const isNew = (id) => typeof id === "string";

export const newLabel = (name) => ({ id: name, name, description: "" });

export const labelNamed = (name, labels) => labels.find((label) => keyOf(label.name) === keyOf(name));

/** The id that a label has now, after a merge or after the pool has gained it. */
export const idToday = (id, { labels, merged_labels }) => (isNew(id) ? labelNamed(id, labels)?.id : merged_labels[id]) ?? id;

/** The labels with these ids: the pool's in its order, and then the new ones. */
export function labelsWith(ids, pool) {
  const today = ids.map((id) => idToday(id, pool));
  return [...pool.labels.filter(({ id }) => today.includes(id)), ...today.filter(isNew).map(newLabel)];
}

/** Whether one text is the other with a letter added, left out, changed or swapped, or with a plural's ending. */
export function isSlipOf(one, other) {
  const [short, long] = [one, other].sort((first, second) => first.length - second.length);
  if (short.length >= 3 && [`${short}s`, `${short}es`].includes(long)) return true;
  if (long.length < 5 || one.replace(/\D/g, "") !== other.replace(/\D/g, "")) return false;
  const at = [...short.split(""), ""].findIndex((letter, place) => letter !== long[place]);
  const [mine, theirs] = [short.slice(at), long.slice(at)];
  return [mine, mine.slice(1)].includes(theirs.slice(1)) || mine === theirs[1] + theirs[0] + theirs.slice(2);
}
