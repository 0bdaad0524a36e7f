// A pool's people, with their counts and errors, and the labels that they confuse.

import { call, get, getAll } from "../lib/api.js";
import { costOf, costView } from "../lib/costs.js";
import { askFirst } from "../lib/dialogs.js";
import { button, byId, fill, h, table, toast, whenChanged } from "../lib/dom.js";
import { counted, likelyRange, number, percent } from "../lib/format.js";
import { onSubmit } from "../lib/forms.js";
import { labelName, refreshPool } from "../lib/labels.js";
import { isMulti, pool, poolPath, root } from "../lib/page.js";
import { changeUser, manageButton, onInvite, personName } from "../lib/people.js";
import { handsOff } from "../lib/pointer.js";
import { poll } from "../lib/polling.js";
import { rowView } from "../lib/row.js";

let users = new Map();

async function withdraw({ id, name, answers, skips }) {
  const theirs = `${counted(answers, "answer")} and ${counted(skips, "skip")}`;
  const consequence = `This takes back their ${theirs} in this pool, for good. The rows are asked again, and the machine's labels no longer rest on those answers.`;
  const costs = costView(await costOf("withdraw", { user_id: id }));
  const send = () => call("DELETE", `${poolPath}/annotators/${id}/answers`);
  const done = await askFirst(`Withdraw the answers of ${name}?`, consequence, "Withdraw", send, costs);
  if (done) toast(`Withdrew the answers on ${counted(done.rows, "row")}.`);
  await refresh();
}

function cells(person) {
  const { id, name, answers, skips, seconds_per_answer, compared, agreement, error } = person;
  const user = users.get(id);
  const attributes = { id: `withdraw-${id}`, "aria-label": `Withdraw the answers of ${name}` };
  return [
    personName(user ?? person),
    number(answers),
    number(skips),
    seconds_per_answer === null ? "–" : `${seconds_per_answer.toFixed(1)} s a row`,
    agreement === null ? "–" : `${percent(agreement, 0)} of ${number(compared)}`,
    error === null ? "–" : [percent(error.error), h("span.samples.hint", likelyRange(error))],
    h(
      "p.actions",
      answers + skips > 0 && button(".quiet", "Withdraw answers", () => withdraw(person), attributes),
      user && manageButton(user, refresh),
    ),
  ];
}

function errorView(error) {
  const remark = ` (${likelyRange(error)}). This estimate comes from the answers that were checked, and leaves out a running audit.`;
  return [h("strong", `About ${percent(error.error)} of the answers differ from the verdict of several`), h("span.muted", remark)];
}

function confusionView({ label_ids: [one, other], rows, examples }, at) {
  const summary = h("summary", labelName(one), other === null ? ", given or left out," : [" and ", labelName(other)], h("span.muted", ` on ${counted(rows, "row")}`));
  const example = (content) => h("li", rowView(content), h("p.hint", `Row ${content.row}`));
  const id = `confusion-${one}-${other}`;
  return h("details.fold", { id, open: byId(id)?.open ?? at === 0 }, summary, h("ul.bare.examples", examples.map(example)));
}

function agreementView({ alpha, shared_rows, annotator_error }) {
  if (!shared_rows && annotator_error) return null;
  if (!shared_rows) {
    const settings = h("a", { href: `${root}${poolPath}/settings#overlap` }, "overlap");
    return h("span.muted", "No row has had a second opinion. To measure agreement, give the pool some ", settings, ".");
  }
  const shared = `${counted(shared_rows, "row")} that two people answered`;
  if (alpha === null) return h("span.muted", `The ${shared} all have ${isMulti ? "the same labels" : "one label"}, so agreement says nothing yet.`);
  return [
    h("strong", `Krippendorff's alpha is ${alpha.toFixed(2)}`),
    h("span.muted", ` on the ${shared}. Full agreement gives 1, and chance gives 0.`, isMulti && " Two answers agree only if all their labels do."),
  ];
}

async function refresh() {
  const [team, everyone] = await Promise.all([get(`${poolPath}/team`), getAll("/users"), refreshPool()]);
  await handsOff();
  users = new Map(everyone.map((user) => [user.id, user]));
  whenChanged(byId("people"), [team, everyone], (people) => {
    const headings = ["Person", "#Answers", "#Skips", "#Pace", "#Agreement", "#Error", "_Actions"];
    fill(people, team.people.length ? table("The team", headings, team.people.map(cells), ".stacks") : h("p", "Nobody works on this pool yet."));
    fill(byId("error"), team.annotator_error && errorView(team.annotator_error));
    fill(byId("agreement"), agreementView(team));
  });
  whenChanged(byId("confusions"), team.confusions, (list) => {
    fill(list, team.confusions.map(confusionView));
    list.closest("section").hidden = !team.confusions.length;
  });
  const others = everyone.filter((user) => user.role !== "admin" && !user.pools.includes(pool.id));
  whenChanged(byId("member"), others, (select) => {
    fill(select, others.map((user) => h("option", { value: user.id }, user.name)));
    byId("add-member").hidden = !others.length;
  });
  byId("team").hidden = false;
  return 5;
}

onSubmit(byId("add-member"), async () => {
  const user = users.get(Number(byId("member").value));
  await changeUser(user, { pools: [...user.pools, pool.id] });
  await refresh();
});
onInvite([pool.id], refresh);
poll(refresh);
