// The uploaded tables, to train on one again or delete it.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { link, pageIn } from "../lib/links.js";
import { tableTitle } from "../lib/names.js";
import { action, damagedItems, pager } from "../lib/parts.js";
import { count, when } from "../lib/words.js";
import { askToDelete } from "./deleting.js";

const PAGE = 20;

export async function tablesScreen({ query, refresh }) {
  const page = pageIn(query);
  const { items, total, damaged } = await get("datasets", { limit: PAGE, offset: (page - 1) * PAGE });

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
        el("button", { onclick: action(() => askToDelete(table, refresh)) }, "Delete"),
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
