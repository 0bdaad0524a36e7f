// Logging in, and joining by an invite.

import { call } from "../lib/api.js";
import { leaveFor, onSubmit } from "../lib/forms.js";
import { root } from "../lib/page.js";

const form = document.querySelector("form");
onSubmit(form, async (values) => {
  await call("POST", form.dataset.route, values);
  await leaveFor(root + form.dataset.next, "replace");
});
