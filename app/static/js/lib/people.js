// Inviting people and managing their accounts, for a pool's team and for the list of everyone.

import { call, getAll } from "./api.js";
import { askFirst, dialog } from "./dialogs.js";
import { button, byId, fill, h } from "./dom.js";
import { moment } from "./format.js";
import { onSubmit } from "./forms.js";
import { me } from "./page.js";

export const changeUser = (user, change) => call("PATCH", `/users/${user.id}`, change);

export function personName(user) {
  const badges = [
    user.role === "admin" && h("span.badge", "admin"),
    user.imported && h("span.badge", "from an archive"),
    user.disabled ? h("span.badge.bad", "disabled") : user.joined === false && h("span.badge.warn", "invited"),
  ];
  return [h("bdi", user.name), badges.map((badge) => badge && [" ", badge])];
}

export function onInvite(pools, refresh) {
  const form = byId("invite");
  onSubmit(form, async (values) => {
    const user = await call("POST", "/users", { ...values, pools });
    form.reset();
    // The API gives each new user a token. Someone who is invited here logs in instead, so it is revoked.
    for (const token of user.tokens) await call("DELETE", `/tokens/${token.id}`);
    await refresh();
    showInvite(user, user.invite_url);
  });
}

export function manageButton(user, refresh) {
  const manage = async () => {
    await manageAccount(user, await getAll("/pools"));
    await refresh();
  };
  return button(".quiet", "Manage", manage, { id: `manage-${user.id}`, "aria-label": `Manage ${user.name}` });
}

function showInvite(user, url) {
  const hint = "Send it yourself: it is shown only now. It sets a password once, within 7 days.";
  return showSecret(`Link for ${user.name}`, url, hint);
}

function showSecret(title, secret, hint) {
  return dialog(title, (close) => {
    const field = h("input", { readonly: true, value: secret, "aria-label": title, onfocus: () => field.select() });
    const copy = button(".primary", "Copy", () => {
      field.select();
      // The newer navigator.clipboard does not exist on a site without HTTPS.
      if (document.execCommand("copy")) copy.textContent = "Copied";
    });
    return [field, h("p.hint", hint), h("footer.actions", button("", "Done", () => close()), copy)];
  });
}

function manageAccount(user, pools) {
  const content = h("div.stack");
  const error = h("p.note.bad", { role: "alert" });

  /** A handler that does something to the account, and then shows it as it is. */
  const doing = (work) => async (event) => {
    try {
      fill(error);
      await work(event);
      user = await changeUser(user, {});
    } catch (problem) {
      fill(error, problem.message);
    }
    draw();
  };
  const checkbox = (id, text, checked, change) => {
    const onchange = doing((event) => changeUser(user, change(event.target.checked)));
    return h("label.check", h("input", { id, type: "checkbox", checked, onchange }), h("bdi", text));
  };
  const membership = ({ id, name }) =>
    checkbox(`pool-${id}`, name, user.pools.includes(id), (on) => ({
      pools: on ? [...user.pools, id] : user.pools.filter((other) => other !== id),
    }));
  const token = ({ id, created_at }) => {
    const revoke = () =>
      askFirst("Revoke the token?", "Programs that use it stop working.", "Revoke", () =>
        call("DELETE", `/tokens/${id}`),
      );
    return h("p.actions", `Made ${moment(created_at)}`, button(".quiet.push", "Revoke", doing(revoke)));
  };
  const newLink = async () => showInvite(user, (await call("POST", `/users/${user.id}/invites`)).invite_url);
  const newToken = async () => {
    const made = await call("POST", `/users/${user.id}/tokens`);
    await showSecret("New token", made.token, "Programs send it as a bearer token. It is shown only now.");
  };

  function draw() {
    fill(
      content,
      user.id !== me.id && [
        checkbox("is-admin", "Admin: can do everything, in every pool", user.role === "admin", (on) => ({
          role: on ? "admin" : "annotator",
        })),
        checkbox("is-disabled", "Disabled: cannot log in or use a token; answers stay", user.disabled, (disabled) => ({
          disabled,
        })),
      ],
      user.role !== "admin" && pools.length > 0 && h("div.field", h("h3", "Pools"), pools.map(membership)),
      h("div.field", h("h3", "Tokens for programs"), user.tokens.length ? user.tokens.map(token) : h("p.muted", "None.")),
      h(
        "p.actions",
        button("", "New token", doing(newToken), { id: "new-token" }),
        button("", "New link to set a password", doing(newLink), { id: "new-link", disabled: user.disabled }),
      ),
    );
  }

  draw();
  return dialog(user.name, (close) => [content, h("footer.actions", button(".primary", "Done", () => close())), error]);
}
