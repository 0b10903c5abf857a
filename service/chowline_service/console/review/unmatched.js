// The decisions that match no row of this version's table. Each can be taken back.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { named } from "../lib/names.js";
import { action, notify } from "../lib/parts.js";
import { cellText, count, whole } from "../lib/words.js";

const PAGE = 20;
const VERBS = { trust: "trusted", drop: "dropped", repair: "repaired" };

export function unmatchedList(model, review) {
  const summary = el("summary");
  const list = el("ul.stack.tight");
  const more = el("button.quiet", { onclick: action(() => load((shown += PAGE))) }, "Show more");
  const note = el("p.note", "They apply again in any table that has their rows, with the cells that were seen.");
  const card = el("details.card.unmatched", { ontoggle: refresh }, summary, el("div.stack.tight", note, list, more));
  let shown = PAGE;
  let asked = 0;

  async function load(limit) {
    const turn = ++asked;
    const { items, total } = await get(`models/${model.id}/decisions/unmatched`, { limit });
    if (turn !== asked) return;
    fill(list, items.map(line));
    more.hidden = items.length === total;
  }

  function refresh() {
    if (card.open) load(shown).catch(({ message }) => notify(message));
  }

  function line(decision) {
    const subject = decision.row === null ? ["The finding ", el("code", decision.finding)] : `Row ${whole(decision.row)}`;
    const who = decision.by && [" by ", el("code", decision.by)];
    const undo = el("button", { onclick: action(() => review.decide({ withdraw: [decision] })) }, "Take back");
    return el("li.between", el("span", subject, " of ", named(decision.dataset_id), ": ", said(decision), who), undo);
  }

  review.watch(() => {
    const { unmatched } = review.status;
    card.hidden = !unmatched;
    fill(summary, `${count(unmatched, "decision")} with no row here`);
    refresh();
  });
  return card;
}

function said({ action: verdict, label, cells }) {
  if (verdict === "relabel") return ["relabelled as ", el("code", cellText(label))];
  if (verdict !== "correct") return VERBS[verdict];
  return Object.entries(cells).map(([name, cell], at) => [
    at ? ", " : "",
    el("code", name),
    " corrected to ",
    cell === null ? "a blank" : el("code", cellText(cell)),
  ]);
}
