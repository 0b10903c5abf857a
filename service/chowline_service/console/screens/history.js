// Why a name serves what it does, and who did what under it.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { go, modelLink, pageIn } from "../lib/links.js";
import { message } from "../lib/messages.js";
import { card, choice, field, pager, warnings } from "../lib/parts.js";
import { count, when } from "../lib/words.js";

const PAGE = 50;
const KINDS = [
  ["", "Everything"],
  ["version", "Versions"],
  ["pin", "Pins"],
  ["threshold", "Thresholds"],
  ["decisions", "Decisions"],
  ["rules", "Rules"],
  ["job", "Jobs"],
  ["deletion", "Deletions"],
];

export async function historyTab({ model, query }) {
  const [page, kind, row] = [pageIn(query), query.get("kind"), query.get("row")];
  const history = await get(`models/${model.id}/history`, { kind, row, limit: PAGE, offset: (page - 1) * PAGE });
  const narrow = (to) => go(modelLink(model, "history", to));
  const line = ({ at, by, text }) =>
    el("li", el("div", el("strong", by ?? "Not recorded"), el("p.note", when(at))), el("div.event", message(text)));
  const filters = el(
    "div.fields",
    field(
      "Show",
      choice({ id: "history-kind", onchange: ({ target }) => narrow({ kind: target.value }) }, KINDS, kind),
    ),
    field(
      "Decisions on row",
      el("input", {
        id: "history-row",
        type: "number",
        min: 0,
        max: model.rows - 1,
        value: row ?? "",
        onchange: ({ target }) => target.reportValidity() && narrow({ row: target.value && `${target.valueAsNumber}` }),
      }),
    ),
  );
  return el(
    "div.stack",
    card("What serves, and why", null, el("p", message(history.serving))),
    card(
      "Who did what",
      `Newest first. Rows are those of version ${model.version}'s table.`,
      filters,
      warnings(history.damaged ? [`${count(history.damaged.length, "file")} of this history cannot be read.`] : []),
      history.total ? el("ul.lines", history.items.map(line)) : el("p.note", "Nothing."),
      pager(page, PAGE, history.total, (to) => modelLink(model, "history", { kind, row, page: to })),
    ),
  );
}
