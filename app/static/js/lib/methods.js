// The methods that a form offers. Some cannot serve a pool whose rows have several labels.

export function offerMethods(isMulti) {
  for (const option of document.querySelectorAll("option[data-one-label]")) {
    if (isMulti && option.selected) option.closest("select").selectedIndex = 0;
    option.hidden = option.disabled = isMulti;
  }
  for (const group of document.querySelectorAll("optgroup")) {
    group.hidden = [...group.children].every((option) => option.hidden);
  }
}
