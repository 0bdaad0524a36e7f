// A pool's people, with their counts and agreement.

import { call, get, getAll } from "../lib/api.js";
import { costOf, costView } from "../lib/costs.js";
import { askFirst } from "../lib/dialogs.js";
import { button, byId, fill, h, table, toast, whenChanged } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";
import { onSubmit } from "../lib/forms.js";
import { pool, poolPath, root } from "../lib/page.js";
import { changeUser, manageButton, onInvite, personName } from "../lib/people.js";
import { handsOff } from "../lib/pointer.js";
import { poll } from "../lib/polling.js";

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
  const { id, name, answers, skips, seconds_per_answer, compared, agreement } = person;
  const user = users.get(id);
  const attributes = { id: `withdraw-${id}`, "aria-label": `Withdraw the answers of ${name}` };
  return [
    personName(user ?? person),
    number(answers),
    number(skips),
    seconds_per_answer === null ? "–" : `${seconds_per_answer.toFixed(1)} s a row`,
    agreement === null ? "–" : `${percent(agreement, 0)} of ${number(compared)}`,
    h(
      "p.actions",
      answers + skips > 0 && button(".quiet", "Withdraw answers", () => withdraw(person), attributes),
      user && manageButton(user, refresh),
    ),
  ];
}

function agreementView({ alpha, shared_rows }) {
  if (!shared_rows) {
    const settings = h("a", { href: `${root}${poolPath}/settings#overlap` }, "overlap");
    return h("span.muted", "No row has two answers yet. To measure agreement, give the pool some ", settings, ".");
  }
  const shared = `${counted(shared_rows, "row")} that two people answered`;
  if (alpha === null) return h("span.muted", `The ${shared} all have one label, so agreement says nothing yet.`);
  return [
    h("strong", `Krippendorff's alpha is ${alpha.toFixed(2)}`),
    h("span.muted", ` on the ${shared}. Full agreement gives 1, and chance gives 0.`),
  ];
}

async function refresh() {
  const [team, everyone] = await Promise.all([get(`${poolPath}/team`), getAll("/users")]);
  await handsOff();
  users = new Map(everyone.map((user) => [user.id, user]));
  whenChanged(byId("people"), [team, everyone], (people) => {
    const headings = ["Person", "#Answers", "#Skips", "#Pace", "#Agreement", "_Actions"];
    fill(people, team.people.length ? table("The team", headings, team.people.map(cells), ".stacks") : h("p", "Nobody works on this pool yet."));
    fill(byId("agreement"), agreementView(team));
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
