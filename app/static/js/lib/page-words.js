// The API explains a refusal to programmers. This says the same in the words of the page.

const titles = new Map();

/** Give titles, by the API's names, to values that no field on the page stands for. */
export function nameFields(given) {
  for (const [name, title] of Object.entries(given)) titles.set(name, title);
}

/** The field that has this name in the API. An open dialog's fields come before the page's. */
function fieldNamed(name) {
  const selector = `:is(input, select, textarea)[name="${name}"]`;
  return document.querySelector(`dialog[open] ${selector}`) ?? document.querySelector(selector);
}

function titleOf(name) {
  const field = fieldNamed(name);
  const own = field?.dataset.title ?? field?.labels?.[0]?.textContent.trim() ?? field?.getAttribute("aria-label");
  return own ?? titles.get(name);
}

const COMPARISONS = {
  "less than": "less than",
  "less than or equal to": "at most",
  "greater than": "more than",
  "greater than or equal to": "at least",
};

/** What is wrong with a value, as the rest of a sentence that begins with its title. */
function complaint(message, field) {
  const [, comparison, limit] = message.match(/^Input should be ([a-z ]+) (-?[\d.]+)$/) ?? [];
  if (comparison in COMPARISONS) {
    const isPercent = field && "percent" in field.dataset;
    const amount = Number(limit).toLocaleString("en-US", isPercent ? { style: "percent", maximumFractionDigits: 8 } : {});
    return ` must be ${COMPARISONS[comparison]} ${amount}`;
  }
  const [, most, unit] = message.match(/^\w+ should have at most (\d+) (characters?|items?)/) ?? [];
  if (most) return ` can have at most ${Number(most).toLocaleString("en-US")} ${unit}`;
  if (/^\w+ should have at least 1 /.test(message)) return " cannot be empty";
  if (message.startsWith("Input should be a valid dictionary")) return " must be a JSON object";
  if (message.startsWith("Input should be a valid") && field?.value === "") return " cannot be empty";
  if (message.startsWith("Input should be a valid integer")) return " must be a whole number";
  if (/^Input should be a (valid|finite) number/.test(message)) return " must be a number";
  return message.replace(/^(?:(?:Input|String) should|it must) /, " must ").replace(/^it /, " ").replace(/^(?! )/, ": ");
}

/** A sentence such as "labels.2: String should have at least 1 character." */
const ABOUT_A_VALUE = /(?<=^|\. |, )([a-z_]+)(?:\.(\w+))?: ((?:\w+ should|it) .*?)(?=\.(?: |$))/g;
/** A name of the API's within a sentence. Text in quotation marks is the user's, and is passed over. */
const A_NAME = /"[^"]*"|“[^”]*”|(?<!\w)'[^']*'|`([a-z_]+)`|\b([a-z]+(?:_[a-z]+)+)\b/g;

/** A message or a warning from the API, with its fields called what the page calls them. */
export function inPageWords(text) {
  return text
    .replace(ABOUT_A_VALUE, (_, name, part, message) => {
      const title = `“${titleOf(name) ?? name}”`;
      if (part === undefined) return title + complaint(message, fieldNamed(name));
      return `${/^\d+$/.test(part) ? `Entry ${Number(part) + 1}` : `“${part}”`} of ${title}${complaint(message)}`;
    })
    .replace(A_NAME, (whole, marked, bare) => {
      const title = (marked ?? bare) && titleOf(marked ?? bare);
      return title ? `“${title}”` : whole;
    });
}
