// A page of rows to decide on: those that teach most, those of one finding, or those of one kind.

import { datasetOf, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { modelLink, pageIn } from "../lib/links.js";
import { action, pager, warnings } from "../lib/parts.js";
import { count, KINDS, prose, whole } from "../lib/words.js";
import { Rulebook } from "../rules/book.js";
import { findingList, findingPanel } from "./finding.js";
import { anotherTable, retrainBar, retrainer } from "./retrain.js";
import { findingsOf, inheritedVerdict, Review } from "./review.js";
import { rowCard } from "./row.js";
import { shortcuts, shortcutsHelp } from "./shortcuts.js";
import { unmatchedList } from "./unmatched.js";

const PAGE = 20;
const GONE = "This model's table has been deleted, so its rows cannot be shown in full or decided on.";
const DAMAGED =
  "Part of this review is damaged in the store, so some decisions are missing. `chowline check` names the files to restore.";
const QUEUE = "These rows teach the model most. Check some, also those that are right, and retrain.";

const superseded = ({ version }, serving) =>
  `Version ${serving.version} is newer, and serves. Decisions made here count for it too, but a retrain from here starts from the table and settings of version ${version}.`;

export async function reviewTab({ model, serving, query, signal }) {
  const path = `models/${model.id}`;
  const [status, found, dataset] = await Promise.all([get(`${path}/review`), findingsOf(path), datasetOf(model)]);
  const findings = found ?? [];
  const filters = new Map([
    ["queue", ["To check", null, { order: "review" }]],
    ["flagged", ["All flagged", model.flagged, { flagged: true }]],
    ...Object.entries(model.reasons).map(([kind, rows]) => [kind, [KINDS[kind], rows, { kind }]]),
    ["trusted", ["Not flagged", model.rows - model.flagged, { flagged: false }]],
    ["decided", ["Decided one by one", status.rows, { decided: true }]],
  ]);
  const finding = findings.find(({ id }) => id === query.get("finding"));
  const book = finding?.rules.length > 0 && (await new Rulebook(model).load());
  const show = finding ? null : filters.has(query.get("show")) ? query.get("show") : "queue";
  const wanted = finding ? { finding: finding.id, order: "review" } : filters.get(show)[2];
  const page = pageIn(query);
  const rows = await get(`${path}/rows`, {
    ...wanted,
    cells: dataset !== null,
    limit: PAGE,
    offset: (page - 1) * PAGE,
  });
  const review = dataset && new Review(model, status, rows.items, findings, signal);
  const list = el(
    "ul.rows",
    rows.items.map((item) => rowCard(item, model, dataset, review)),
  );
  if (review) addEventListener("keydown", shortcuts(list), { signal });

  const chips = [...filters].map(([name, [title, size]]) =>
    el(
      "a.chip",
      {
        id: `show-${name}`,
        href: modelLink(model, "review", { show: name }),
        "aria-current": name === show,
        "data-kind": name,
      },
      title,
      size !== null && el("span.note", whole(size)),
    ),
  );
  review?.watch(() => fill(chips.at(-1).lastChild, whole(review.status.rows)));
  const retrain = retrainer(model, review);
  const another = anotherTable(retrain, dataset !== null, query.has("table"), signal);
  return el(
    "div.stack",
    query.has("table") && another,
    !dataset && warnings([GONE]),
    serving.version > model.version && warnings([superseded(model, serving)]),
    status.damaged.length > 0 && warnings([DAMAGED]),
    model.review && el("p.card.gain", prose(model.review.text)),
    el("nav.actions", { "aria-label": "Rows to show" }, chips),
    findingList(findings, model, review),
    finding && findingPanel(finding, (await get(`${path}/plots`))[finding.id], model, dataset, review, book),
    show === "queue" && model.target !== null && el("p.note", QUEUE),
    review && rows.items.length > 0 && el("div.between", shortcutsHelp(), suggestions(rows.items, review)),
    rows.items.length ? list : el("p.card.note", "There are no rows here."),
    pager(page, PAGE, rows.total, (to) => modelLink(model, "review", { show, finding: finding?.id, page: to })),
    review && unmatchedList(model, review),
    !query.has("table") && another,
    review && retrainBar(retrain, review, found === null),
  );
}

function suggestions(items, review) {
  const open = () =>
    items.filter(
      (item) =>
        item.kind === "wrong_label" && item.suggested_label != null && !item.decision && !inheritedVerdict(item),
    );
  const decisions = () => open().map(({ row, suggested_label: label }) => ({ row, action: "relabel", label }));
  // Someone else may have decided on one of these rows since this page last heard.
  const button = el("button", { onclick: action(() => review.decide({ decisions: decisions(), overwrite: false })) });
  review.watch(() => {
    button.hidden = !open().length;
    button.textContent = `Accept ${count(open().length, "suggested label")} on this page`;
  });
  return button;
}
