// Dialogs. The browser keeps the focus inside one, and gives it back afterwards.

import { button, h } from "./dom.js";
import { onSubmit } from "./forms.js";

/** Show `content(close)`. Resolves to what `close` was given, or to undefined on Escape. */
export function dialog(title, content) {
  return new Promise((resolve) => {
    const element = h("dialog", { "aria-label": title, onclose: () => close() });
    function close(result) {
      element.close();
      element.remove();
      resolve(result);
    }
    element.append(h("div.stack", h("h2", title), content(close)));
    document.body.append(element);
    element.showModal();
    element.scrollTop = 0; // A long dialog would open at its first control, below its title.
  });
}

/** A form in a dialog. It stays open while `send(values, status)` is refused, and resolves to its result. */
export function ask(title, content, action, send, kind = ".primary") {
  return dialog(title, (close) => {
    const form = h(
      "form.stack",
      content,
      h("footer.actions", h("span.muted", { role: "status", "data-status": true }), button("", "Cancel", () => close()), h(`button${kind}`, action)),
      h("p.note.bad", { role: "alert", "data-error": true }),
    );
    onSubmit(form, async (values, status) => close((await send(values, status)) ?? true));
    return form;
  });
}

/** Ask before something that cannot be taken back. The `notes` say what else it costs. */
export function askFirst(title, consequence, action, send, notes = null) {
  return ask(title, [h("p", consequence), notes], action, send, ".danger");
}

export function textField(title, name, attributes = {}) {
  const id = `dialog-${name}`;
  const input = h("input", { id, name, dir: "auto", autocomplete: "off", ...attributes });
  return h("div.field", h("label", { for: id }, title), input);
}
