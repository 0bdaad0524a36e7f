// The methods that a form offers. Some cannot serve a pool whose rows have several labels.

export function offerMethods(isMulti) {
  for (const option of document.querySelectorAll("option[data-one-label]")) {
    if (isMulti && option.selected) option.parentElement.selectedIndex = 0;
    option.hidden = option.disabled = isMulti;
  }
}
