// Logging in, and joining by an invite.

import { call } from "../lib/api.js";
import { onSubmit } from "../lib/forms.js";
import { root } from "../lib/page.js";

const form = document.querySelector("form");
onSubmit(form, async (values) => {
  await call("POST", form.dataset.route, values);
  location.replace(root + form.dataset.next);
});
