// Everyone who has an account.

import { getAll } from "../lib/api.js";
import { byId, fill, h, table } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { manageButton, onInvite, personName } from "../lib/people.js";

function cells(user) {
  const pools = user.role === "admin" ? "All" : number(user.pools.length);
  return [personName(user), pools, number(user.tokens.length), h("p.actions", manageButton(user, refresh))];
}

async function refresh() {
  const users = await getAll("/users");
  fill(byId("people"), table("Everyone", ["Person", "#Pools", "#Tokens", "_Actions"], users.map(cells), ".stacks"));
  byId("everyone").hidden = false;
}

onInvite([], refresh);
refresh();
