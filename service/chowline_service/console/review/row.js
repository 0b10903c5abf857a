// One row under review: why it is suspect, and its cells with those at fault marked.

import { el, fill } from "../lib/dom.js";
import { modelLink } from "../lib/links.js";
import { cellText, KINDS, prose, sentence, whole } from "../lib/words.js";
import { cell } from "./cell.js";
import { inheritedVerdict } from "./review.js";
import { verdictButtons } from "./verdict.js";

const SHOWN_CELLS = 14;
const FEWEST_HIDDEN = 5; // fewer take no more room than the button that shows them
const SELF_EXPLAINING = ["no_label", "dropped"];
const INHERITED = {
  trust: "kept as uploaded, with its finding",
  repair: "repaired with its finding",
  drop: "dropped with its finding",
};

/** `dataset` and `review` are null once the model's table has been deleted. */
export function rowCard(item, model, dataset, review) {
  const title = `Row ${whole(item.row)}`;
  const inherited = el("span.badge.good", { hidden: true });
  const history = el(
    "a.note",
    { href: modelLink(model, "history", { row: `${item.row}` }), hidden: true },
    "Who decided",
  );
  const card = el(
    "li.card.row",
    { tabindex: -1, "aria-label": title, "data-kind": item.kind ?? "trusted" },
    el(
      "div.about",
      el(
        "div.actions",
        el("h2", title),
        item.id != null && el("span.note", model.spec.id_column, " ", el("code", cellText(item.id))),
        el("span.key", KINDS[item.kind] ?? "Not flagged"),
        el("span.note", `suspicion ${item.suspicion.toFixed(2)}`),
        inherited,
        history,
      ),
      item.reason && !SELF_EXPLAINING.includes(item.kind) && el("p.reason", prose(sentence(item.reason))),
    ),
    review && verdictButtons(item, model, review),
    dataset && cells(item, model, dataset, review),
  );
  review?.watch(() => {
    const verdict = inheritedVerdict(item);
    card.dataset.decision = verdict ?? item.decision?.action ?? "";
    fill(inherited, INHERITED[verdict]).hidden = !verdict;
    history.hidden = !item.decision;
  });
  return card;
}

function cells(item, model, dataset, review) {
  const faulty = new Set(item.columns);
  const others = dataset.columns
    .map(({ name }) => name)
    .filter((name) => ![model.target, model.spec.id_column].includes(name));
  const names = model.target === null ? others : [model.target, ...others];
  const cellsOf = (columns) => columns.map((name) => cell(name, item, model, review));
  const shown = names.length < SHOWN_CELLS + FEWEST_HIDDEN ? names.length : SHOWN_CELLS;
  const first = names.filter((name, at) => at < shown || faulty.has(name));
  const list = el("dl.cells", { tabindex: -1 }, cellsOf(first));
  const showAll = ({ target }) => {
    fill(list, cellsOf(names)).focus();
    target.remove();
  };
  const more =
    first.length < names.length && el("button.quiet", { onclick: showAll }, `Show all ${whole(names.length)} cells`);
  return el("div.wide", list, more);
}
