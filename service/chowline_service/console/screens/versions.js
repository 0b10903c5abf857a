// A name's versions, and which of them it serves.

import { get, send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { go, link, modelLink, pageIn } from "../lib/links.js";
import { message } from "../lib/messages.js";
import { action, card, confirmThen, notify, pager } from "../lib/parts.js";
import { count, when, whole } from "../lib/words.js";
import { comparisonCard } from "./comparison.js";

const PAGE = 20;

export async function versionsTab({ model, serving, query, refresh }) {
  const page = pageIn(query);
  const versions = await get("models", { name: model.name, limit: PAGE, offset: (page - 1) * PAGE });
  const pinning = (method, id) =>
    action(async () => {
      const now = await send(method, `models/${id}/pin`);
      notify(`\`${now.name}\` now serves version ${now.version}.`);
      await refresh();
    });

  function askToDelete({ id, name, version }) {
    const successor = "It is serving. The newest other version that was not held back, if any, takes its place. ";
    const effect = el(
      "p",
      versions.total === 1
        ? `It is the only version, so the name stops answering, and loses its ${serving.gated ? "review and its gate" : "review"}. `
        : [id === serving.model_id && successor, "The name's review is kept. "],
      "This cannot be undone.",
    );
    confirmThen(`Delete version ${version} of ${name}?`, effect, "Delete", async () => {
      await send("DELETE", `models/${id}`);
      notify(`Deleted version ${version} of \`${name}\`.`);
      const left = versions.items.find((each) => each.id !== id);
      if (id !== model.id) await refresh();
      else go(left ? modelLink(left, "versions") : link([]));
    });
  }

  function line(version) {
    const served = version.id === serving.model_id;
    const heldBack = version.gate?.passed === false && !served;
    const verb = served ? "Pin" : version.version < serving.version ? "Roll back to" : "Serve";
    return el(
      "li",
      { "aria-label": `Version ${version.version}` },
      el(
        "div",
        el("a", { href: modelLink(version) }, el("strong", `Version ${version.version}`)),
        served && [" ", el("span.badge.good", "serving")],
        heldBack && [" ", el("span.badge.caution", "held back")],
        el("p.note", when(version.created_at)),
      ),
      el(
        "div",
        `${whole(version.flagged)} of ${count(version.rows, "row")} flagged · ${count(version.spec.decisions.length, "decision")}`,
        version.gate && el("p.note", message(version.gate.reason)),
      ),
      el(
        "div.actions",
        served && serving.pinned
          ? el("button", { id: version.id, onclick: pinning("DELETE", version.id) }, "Unpin")
          : el("button", { id: version.id, onclick: pinning("PUT", version.id) }, `${verb} version ${version.version}`),
        !(served && serving.pinned) && el("button", { onclick: () => askToDelete(version) }, "Delete"),
      ),
    );
  }

  return el(
    "div.stack",
    card(
      "Which version serves",
      ["The name ", el("code", model.name), rule(serving, model)],
      el("ul.lines", versions.items.map(line)),
      pager(page, PAGE, versions.total, (to) => modelLink(model, "versions", { page: to })),
    ),
    await comparisonCard(model, versions.items, serving, query),
  );
}

function rule({ pinned, version, gated, test_dataset_id: testTable }, { target }) {
  if (pinned) return ` is pinned to version ${version}. New versions do not serve until you say so.`;
  if (gated && !testTable)
    return " stays where it is. Its test table has been deleted, so each new version is held back until one is trained with another.";
  if (target === null) return " follows its newest version, unless an audit would displace a model that predicts.";
  const test = testTable ? "is not clearly worse on the test table" : "predicts the same target";
  return ` follows its newest version that ${test}. Pin a version to hold it there.`;
}
