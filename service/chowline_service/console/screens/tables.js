// The uploaded tables, to train on one again or delete it.

import { get, send, withQuery } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { link, pageIn } from "../lib/links.js";
import { tableTitle } from "../lib/names.js";
import { action, confirmThen, damagedItems, notify, pager } from "../lib/parts.js";
import { count, when } from "../lib/words.js";

const PAGE = 20;

export async function tablesScreen({ query, refresh }) {
  const page = pageIn(query);
  const { items, total, damaged } = await get("datasets", { limit: PAGE, offset: (page - 1) * PAGE });

  async function askToDelete(id, name) {
    const { models, jobs } = await get(`datasets/${id}/traces`);
    const erase = el("input", { type: "checkbox" });
    const traces = models.length + jobs.length > 0 && [
      el(
        "p",
        "Its models still predict, but cannot be reviewed or retrained. Their reports keep the table's ids, labels and quoted cells.",
      ),
      el(
        "label.tick",
        erase,
        `Erase those too: delete ${count(models.length, "model")} and ${count(jobs.length, "job")}`,
      ),
    ];
    confirmThen(`Delete ${name}?`, [traces, el("p", "This cannot be undone.")], "Delete", async () => {
      await send("DELETE", withQuery(`datasets/${id}`, { erase: erase.checked }));
      notify(`Deleted \`${name}\`.`);
      await refresh();
    });
  }

  function line(table) {
    const name = tableTitle(table);
    return el(
      "li",
      { "aria-label": name },
      el("div", el("strong", name), el("p.note", when(table.created_at))),
      el("div", `${count(table.rows, "row")} · ${count(table.columns.length, "column")}`),
      el(
        "div.actions",
        el("a.button", { href: link(["datasets", table.id]) }, "Train"),
        el("button", { onclick: action(() => askToDelete(table.id, name)) }, "Delete"),
      ),
    );
  }

  return el(
    "div.stack",
    el("header.title", el("h1", "Tables"), el("p.note", `${count(total, "table")} uploaded`)),
    items.length > 0 && el("section.card", el("ul.lines", items.map(line))),
    damagedItems("datasets", damaged, refresh),
    pager(page, PAGE, total, (to) => link(["tables"], { page: to })),
  );
}
