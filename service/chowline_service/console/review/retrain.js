// The way to the name's next version: on the same table, on another, or on both.

import { create } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { go, link, modelLink } from "../lib/links.js";
import { action, confirmThen } from "../lib/parts.js";
import { count, whole } from "../lib/words.js";
import { dropZone } from "../setup/drop-zone.js";

const LEFT_OUT = /retrain of version \d+ leaves out/;

/** Gives what starts a retrain and follows its job. It asks before leaving out a table that someone has added since. */
export function retrainer(model, review) {
  let job; // kept, so that a press while the next screen loads makes no second version
  async function start(body) {
    job ??= await create(`models/${model.id}/retrain`, body);
    go(link(["jobs", job.id]));
  }
  return async (table) => {
    await review?.saved();
    await start({ ...table, only_if_current: true }).catch((error) => {
      if (!LEFT_OUT.test(error.message)) throw error;
      const versions = el("a", { href: modelLink(model, "versions") }, "See the versions");
      const why = el("p", error.message, " ", versions);
      confirmThen("Leave the newer table out?", why, "Retrain without it", () => start({ ...table }), "Cancel");
    });
  };
}

/** `isOutdated` says that retraining is of use even with no decision. */
export function retrainBar(retrain, review, isOutdated) {
  const status = el("p", { role: "status" });
  const button = el("button.primary", { onclick: action(() => retrain()) }, "Retrain");
  review.watch(() => {
    const { decisions, pending, unmatched } = review.status;
    const isUntouched = !decisions && !pending;
    button.disabled = isUntouched && !isOutdated;
    fill(
      status,
      isUntouched
        ? "Flagged rows are already repaired or set aside. Overrule any that you know better."
        : [
            decisions > 0 && [el("strong", count(decisions, "decision")), " saved. "],
            pending ? `Retrain to apply ${count(pending, "change")}.` : "This version has them all.",
          ],
      unmatched > 0 && ` Kept for other tables, with no row here: ${whole(unmatched)}.`,
    );
  });
  return el("div.retrain", status, button);
}

/** For a screen that is not mainly about the review, the bar shows only while changes wait. */
export function waitingBar(model, review) {
  const bar = retrainBar(retrainer(model, review), review, false);
  review.watch(() => (bar.hidden = !review.status.pending));
  return bar;
}

/** `canAppend` is false once this version's table has been deleted. */
export function anotherTable(retrain, canAppend, isWanted, signal) {
  const append = el("input", { type: "checkbox", disabled: !canAppend });
  const uploaded = (dataset) => retrain({ dataset_id: dataset.id, append: append.checked });
  return el(
    "details.card",
    { open: isWanted },
    el("summary", "Retrain on another table"),
    el(
      "div.stack.tight",
      el("p.note", "The settings stay the same, and each decision follows its row, by its id or else by its content."),
      el("label.actions", append, "Add its rows to this version's table"),
      el("div.low-zone", dropZone(signal, uploaded)),
    ),
  );
}
