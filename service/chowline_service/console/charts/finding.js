// One finding, laid out as on the audit page.

import { described, el } from "../lib/dom.js";
import { message, settingsOf } from "../lib/messages.js";
import { count, percent, prose, TREATMENTS } from "../lib/words.js";

const SHOWN_CLASSES = 6;

/** `plot` is the finding's entry in `GET models/ID/plots`, if it has one. `extras` go below the words. */
export function findingCard(finding, plot, model, ...extras) {
  return el(
    "article.card.finding",
    el(
      "div.stack.tight",
      el("p", el("span.badge", { "data-treatment": finding.treatment }, TREATMENTS[finding.treatment])),
      el("h3", message(finding.text, settingsOf(model))),
      el("p", message(finding.action, settingsOf(model))),
      el("p.note", prose(finding.evidence)),
      finding.by_class?.length > 0 && byClass(finding.by_class),
      extras,
    ),
    plot && described(plot),
  );
}

function byClass(counts) {
  const shown = counts.toSorted((a, b) => b.share - a.share).slice(0, SHOWN_CLASSES);
  const item = ({ label, rows, share }) =>
    el("li", el("code", label), ` ${count(rows, "row")}, ${percent(share)} of the class`);
  const rest = counts.length - shown.length;
  return el("ul.classes.note", shown.map(item), rest > 0 && el("li", `and ${rest} more`));
}
