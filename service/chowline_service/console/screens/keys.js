// Whose key this tab holds and, for an admin, the named keys: to make, list and revoke.

import { get, hasKey, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { link, pageIn } from "../lib/links.js";
import { action, card, choice, confirmThen, damagedItems, field, pager, problem, warnings } from "../lib/parts.js";
import { when } from "../lib/words.js";

const PAGE = 50;
const ROLES = [
  ["predict", "predict: predicts and screens"],
  ["review", "review: also reads rows, and decides"],
  ["train", "train: also uploads, trains and pins"],
  ["admin", "admin: also deletes, and manages keys"],
];
const OPEN = "This service also answers callers with no key, as admins. Start it with `CHOWLINE_API_KEY` set.";

const scope = ({ role, models }) => `${role}, on ${models?.join(", ") ?? "all models"}`;

export async function keysScreen({ query, refresh }) {
  const caller = await get("caller");
  const leave = () => {
    sessionStorage.clear();
    refresh();
  };
  const list = el("div.stack");
  const update = async () => fill(list, await keyList(pageIn(query), update));
  const manages = caller.role === "admin" && !caller.models;
  if (manages) await update();
  return el(
    "div.stack",
    el("header.title", el("h1", "Keys"), el("p.note", "You are ", el("code", caller.name), `: ${scope(caller)}.`)),
    hasKey() && el("div.actions", el("button", { onclick: leave }, "Use another key")),
    caller.name === "(local)" && warnings([OPEN]),
    manages ? [newKey(update), list] : el("p", "Only an admin of all models can see and make keys."),
  );
}

function newKey(then) {
  const name = el("input", { required: true, maxlength: 64, autocomplete: "off" });
  const role = choice({}, ROLES, "predict");
  const models = el("input", { placeholder: "all", autocomplete: "off" });
  const outcome = el("div.stack.tight", { role: "status" });

  async function make() {
    const names = models.value.match(/[^\s,]+/g);
    try {
      const made = await send("POST", "keys", { name: name.value.trim(), role: role.value, models: names });
      const secret = el("pre", { "aria-label": "The new key" }, made.key);
      fill(outcome, el("p", "Copy the key for ", el("code", made.name), " now. It is not shown again."), secret);
      getSelection().selectAllChildren(secret);
      form.reset();
    } catch (error) {
      fill(outcome, problem(error.message));
    }
    await then();
  }

  const fields = [field("Name", name), field("Role", role), field("Only these models", models)];
  const form = el(
    "form.stack",
    { onsubmit: action(make) },
    el("div.fields.key-fields", fields),
    el("div.actions", el("button.primary", "Make the key")),
  );
  return card("A new key", "Give each person and program its own. Separate models' names with commas.", form, outcome);
}

async function keyList(page, then) {
  const { items, total, damaged } = await get("keys", { limit: PAGE, offset: (page - 1) * PAGE });
  const revoke = (name) => () =>
    confirmThen(`Revoke ${name}?`, el("p", "Whatever uses this key will be refused."), "Revoke", () =>
      send("DELETE", `keys/${encodeURIComponent(name)}`).then(then),
    );
  const line = (key) =>
    el(
      "li",
      { "aria-label": key.name },
      el("div", el("strong", key.name), el("p.note", `${when(key.created_at)}, by ${key.by}`)),
      el("div", scope(key)),
      el("div.actions", el("button", { onclick: revoke(key.name) }, "Revoke")),
    );
  return [
    items.length > 0 && el("section.card", el("ul.lines", items.map(line))),
    damagedItems("keys", damaged, then),
    pager(page, PAGE, total, (to) => link(["keys"], { page: to })),
  ];
}
