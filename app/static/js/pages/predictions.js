import { upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { acceptDrops, onSubmit } from "../lib/forms.js";
import { poolPath } from "../lib/page.js";

const form = document.querySelector("form");
let href = "";

acceptDrops(form.querySelector(".drop"));
onSubmit(form, async ({ form: format, ...fields }, status) => {
  const request = await upload(`${poolPath}/predictions?${format}`, fields, { status });
  const name = decodeURIComponent(request.getResponseHeader("Content-Disposition").split("''").at(-1));
  URL.revokeObjectURL(href);
  href = URL.createObjectURL(request.response);
  const link = h("a", { href, download: name }, name);
  link.click();
  return h("span", "Downloaded ", link);
});
