// A new file, checked against what the model's detectors learned.

import { send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { fileZone } from "../lib/file-zone.js";
import { card, warnings } from "../lib/parts.js";
import { KINDS, prose, sentence, whole } from "../lib/words.js";

const SHOWN_ROWS = 25;

export function screeningTab({ model }) {
  const result = el("div.stack", { "aria-live": "polite" });

  async function screen(file) {
    fill(result);
    const batch = await send("POST", `models/${model.id}/screen`, file);
    const verdict = el(batch.passed ? "span.badge.good" : "span.badge.bad", batch.passed ? "passed" : "did not pass");
    fill(
      result,
      card([file.name, " ", verdict], null, el("p", prose(batch.text))),
      warnings(batch.warnings),
      batch.drift.length > 0 &&
        card(
          "Columns that have drifted",
          null,
          el(
            "ul.points",
            batch.drift.map(({ text }) => el("li", prose(text))),
          ),
        ),
      batch.findings.length > 0 && card("Findings", null, el("ul.points", batch.findings.map(findingItem))),
      batch.flagged > 0 && flaggedRows(batch),
    );
  }

  return el(
    "div.stack.low-zone",
    el(
      "p",
      "Check new rows for faults and drift before you train on them or predict them. Labels are optional, and the file is not stored.",
    ),
    fileZone("Drop new rows here, or choose a file", screen),
    result,
  );
}

/** Nothing is done to screened rows, so a finding's treatment is left out. */
const findingItem = ({ text, evidence }) => el("li", prose(text), el("p.note", prose(evidence)));

function flaggedRows({ items, flagged }) {
  const worst = items
    .filter((item) => item.flagged)
    .sort((a, b) => b.suspicion - a.suspicion)
    .slice(0, SHOWN_ROWS);
  const line = ({ row, kind, reason }) =>
    el(
      "tr",
      el("td.number", whole(row)),
      el("td", el("span.key", { "data-kind": kind }, KINDS[kind]), el("p", prose(sentence(reason ?? "")))),
    );
  return card(
    "Flagged rows",
    `${flagged > worst.length ? `The ${worst.length} most suspect of ${whole(flagged)}. ` : ""}Rows count from 0.`,
    el(
      "table.table.flagged",
      el("thead", el("tr", el("th.number", "Row"), el("th", "Reason"))),
      el("tbody", worst.map(line)),
    ),
  );
}
