// A name's versions, and which of them it serves.

import { get, send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { modelLink, pageIn } from "../lib/links.js";
import { action, card, notify, pager } from "../lib/parts.js";
import { count, errorMeasure, when, whole } from "../lib/words.js";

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

  function line(version) {
    const { key, title, write } = errorMeasure(version);
    const error = version.metrics?.trusted_rows.robust[key];
    const served = version.id === serving.model_id;
    const verb = served ? "Pin" : version.version < serving.version ? "Roll back to" : "Serve";
    return el(
      "li",
      el(
        "div",
        el("a", { href: modelLink(version) }, el("strong", `Version ${version.version}`)),
        served && [" ", el("span.badge.good", "serving")],
        el("p.note", when(version.created_at)),
      ),
      el(
        "div",
        `${whole(version.flagged)} flagged · ${count(version.spec.decisions.length, "decision")}`,
        error != null && el("p.note", `${title} on its trusted rows: ${write(error)}`),
      ),
      served && serving.pinned
        ? el("button", { id: version.id, onclick: pinning("DELETE", version.id) }, "Unpin")
        : el("button", { id: version.id, onclick: pinning("PUT", version.id) }, `${verb} version ${version.version}`),
    );
  }

  const rule = serving.pinned
    ? ` is pinned to version ${serving.version}. New versions do not serve until you say so.`
    : " follows its newest version. Pin a version to hold it there.";
  return card(
    "Which version serves",
    ["The name ", el("code", model.name), rule],
    el("ul.lines", versions.items.map(line)),
    pager(page, PAGE, versions.total, (to) => modelLink(model, "versions", { page: to })),
  );
}
