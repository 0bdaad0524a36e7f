// What would be sent to the server's LLM, the form that turns it on, and how far it has come.

import { Problem, call, get } from "../lib/api.js";
import { byId, fill, h, toast, whenChanged } from "../lib/dom.js";
import { counted, duration, number } from "../lib/format.js";
import { onSubmit } from "../lib/forms.js";
import { noteItems } from "../lib/notes.js";
import { nameFields } from "../lib/page-words.js";
import { pool, poolPath } from "../lib/page.js";
import { poll } from "../lib/polling.js";

const USUAL_ROWS = 1000;
const form = byId("sending");
let changes = 0;

nameFields({ llm_rows: "Most rows to send" });
const fact = (title, value) => h("div", h("dt", title), h("dd", value));

function stateOf({ llm, options, status }) {
  if (!options.llm_rows) return "The LLM is off";
  if (status !== "ready") return "Waiting until the pool is prepared";
  if (llm.running) return "The LLM is at work";
  return llm.sent < options.llm_rows ? "No more rows are being sent" : "The LLM is done";
}

function drawWork(current) {
  const { llm, options, rows, status } = current;
  byId("work").hidden = !llm;
  if (!llm) return;
  whenChanged(byId("work"), [llm, options.llm_rows, status], () => {
    const most = Math.min(options.llm_rows, rows);
    const left = llm.seconds_left ? ` · about ${duration(llm.seconds_left)} left` : "";
    fill(byId("state"), stateOf(current));
    byId("stop").hidden = !options.llm_rows;
    fill(
      byId("bar"),
      llm.running &&
        h(
          "div.preparation",
          h("progress", { value: llm.sent, max: most, "aria-label": "Rows sent" }),
          h("p.hint", `${number(llm.sent)} of ${counted(most, "row")}${left}`),
        ),
    );
    fill(
      byId("counts"),
      fact("Rows sent", number(llm.sent)),
      fact("Rows labeled", number(llm.labeled)),
      fact("Tokens sent", number(llm.prompt_tokens)),
      fact("Tokens received", number(llm.completion_tokens)),
    );
    fill(byId("troubles"), noteItems(llm.warnings));
  });
}

function drawPreview({ host, model, columns, row, request }) {
  const title = ({ role }, at) => {
    if (at === request.messages.length - 1) return `The row to label, here row ${row}`;
    return { system: "The task", user: "An answered row", assistant: "Its answer" }[role];
  };
  fill(
    byId("destination"),
    fact("To the host", h("strong", host)),
    fact("Model", model ?? "The host's own choice"),
    fact("Columns", columns.map((name, at) => [at > 0 && ", ", h("bdi", name)])),
  );
  fill(byId("messages"), request.messages.map((message, at) => [h("dt", title(message, at)), h("dd.sent", message.content)]));
  fill(byId("request"), JSON.stringify(request, null, 2));
  byId("llm_rows").value = pool.options.llm_rows || Math.min(USUAL_ROWS, pool.rows);
  form.hidden = false;
}

async function setRows(rows) {
  const changed = await call("PATCH", poolPath, { llm_rows: rows });
  changes += 1;
  drawWork(changed);
}

/** Run `action`, and give `show` the words of a refusal. */
async function attempt(action, show) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    show(error.message);
  }
}

byId("stop").addEventListener("click", () => attempt(() => setRows(0), (words) => toast(words, "bad")));
drawWork(pool);
poll(async () => {
  const before = changes;
  const current = await get(poolPath);
  if (before === changes) drawWork(current);
  return 1;
});
if (form) {
  onSubmit(form, async ({ llm_rows }) => {
    await setRows(llm_rows);
    byId("work").scrollIntoView({ block: "nearest" });
    return "Saved.";
  });
  attempt(async () => drawPreview(await get(`${poolPath}/llm-preview`)), (words) => fill(byId("obstacle"), words));
}
