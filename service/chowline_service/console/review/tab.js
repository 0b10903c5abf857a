// A page of suspect rows to decide on, and the way to the next version.

import { get, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { go, link, modelLink, pageIn } from "../lib/links.js";
import { action, pager, warnings } from "../lib/parts.js";
import { count, KINDS, whole } from "../lib/words.js";
import { Review } from "./review.js";
import { rowCard } from "./row.js";
import { shortcuts, shortcutsHelp } from "./shortcuts.js";

const PAGE = 20;
const GONE = "This model's table has been deleted, so its rows cannot be shown in full or decided on.";

export async function reviewTab({ model, query, signal }) {
  const decided = await get(`models/${model.id}/decisions`, { limit: 0 });
  const filters = new Map([
    ["flagged", ["All flagged", model.flagged, { flagged: true }]],
    ...Object.entries(model.reasons).map(([kind, rows]) => [kind, [KINDS[kind], rows, { kind }]]),
    ["trusted", ["Trusted", model.rows - model.flagged, { flagged: false }]],
    ["decided", ["Decided", decided.total, { decided: true }]],
  ]);
  const show = filters.has(query.get("show")) ? query.get("show") : model.flagged ? "flagged" : "trusted";
  const page = pageIn(query);
  const { rows, dataset } = await load(model, { ...filters.get(show)[2], limit: PAGE, offset: (page - 1) * PAGE });
  const review = dataset && new Review(model, rows.items, decided.total);
  const list = el("ul.rows", rows.items.map((item) => rowCard(item, model, dataset, review)));
  if (review) addEventListener("keydown", shortcuts(list), { signal });

  const chips = [...filters].map(([name, [title, size]]) =>
    el(
      "a.chip",
      { id: `show-${name}`, href: modelLink(model, "review", { show: name }), "aria-current": name === show, "data-kind": name },
      title,
      el("span.note", whole(size)),
    ),
  );
  review?.watch(() => fill(chips.at(-1).lastChild, whole(review.total)));
  return el(
    "div.stack",
    !dataset && warnings([GONE]),
    el("nav.actions", { "aria-label": "Rows to show" }, chips),
    review && rows.items.length > 0 && el("div.between", shortcutsHelp(), suggestions(rows.items, review)),
    rows.items.length ? list : el("p.card.note", "There are no rows here."),
    pager(page, PAGE, rows.total, (to) => modelLink(model, "review", { show, page: to })),
    review && retrainBar(model, review),
  );
}

async function load(model, query) {
  const path = `models/${model.id}/rows`;
  const dataset = await get(`datasets/${model.spec.dataset_id}`).catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });
  return { dataset, rows: await get(path, { ...query, cells: dataset !== null }) };
}

function suggestions(items, review) {
  const open = () => items.filter((item) => item.kind === "wrong_label" && item.suggested_label != null && !item.decision);
  const accept = () => review.decide(open().map(({ row, suggested_label: label }) => ({ row, action: "relabel", label })));
  const button = el("button", { onclick: action(accept) });
  review.watch(() => {
    button.hidden = !open().length;
    button.textContent = `Accept ${count(open().length, "suggested label")} on this page`;
  });
  return button;
}

function retrainBar(model, review) {
  const retrain = async () => {
    await review.saved();
    go(link(["jobs", (await send("POST", `models/${model.id}/retrain`)).id]));
  };
  const applied = model.spec.decisions.length;
  const next = applied ? `This version was trained with ${whole(applied)}.` : "Retrain to make the next version.";
  const status = el("p", { role: "status" });
  const button = el("button.primary", { onclick: action(retrain) }, "Retrain");
  review.watch(() => {
    button.disabled = !review.total && !applied;
    fill(
      status,
      review.total
        ? [el("strong", count(review.total, "decision")), ` saved. ${next}`]
        : "Flagged rows are already set aside. Overrule any that you know better.",
    );
  });
  return el("div.retrain", status, button);
}
