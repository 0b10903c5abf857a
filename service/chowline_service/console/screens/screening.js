// A new file, checked against what the model's detectors learned.

import { download, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { fileZone } from "../lib/file-zone.js";
import { action, card, warnings } from "../lib/parts.js";
import { KINDS, count, prose, sentence, stem, whole } from "../lib/words.js";

const SHOWN_ROWS = 25;

export function screeningTab({ model }) {
  const result = el("div.stack", { "aria-live": "polite" });

  async function screen(file) {
    fill(result);
    const path = `models/${model.id}/screen?show=noted`;
    const batch = await send("POST", path, file);
    const save = () => download(path, `${stem(file)}-screened.csv`, "text/csv", file);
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
      batch.items.length > 0 && notedRows(batch, save),
    );
  }

  return el(
    "div.stack.low-zone",
    el(
      "p",
      model.target === null
        ? "Check new rows for faults and drift. "
        : "Check new rows for faults and drift before you train on them or predict them. Labels are optional. ",
      "The file is not stored.",
    ),
    fileZone("Drop new rows here, or choose a file", screen),
    result,
  );
}

/** Nothing is done to screened rows, so a finding's treatment is left out. */
const findingItem = ({ text, evidence }) => el("li", prose(text), el("p.note", prose(evidence)));

/** Flagged rows come first, and then those that are only in a finding, as with a new level. */
function notedRows({ items, flagged }, save) {
  const pages = Math.ceil(items.length / SHOWN_ROWS);
  const body = el("tbody");
  const place = el("span.note", { role: "status" });
  const [previous, next] = ["Previous", "Next"].map((text, at) =>
    el("button", { onclick: () => show(page + 2 * at - 1) }, text),
  );
  let page;

  function show(wanted) {
    page = wanted;
    fill(body, items.slice(page * SHOWN_ROWS, (page + 1) * SHOWN_ROWS).map(rowLine));
    fill(place, `Page ${whole(page + 1)} of ${whole(pages)}`);
    previous.disabled = page === 0;
    next.disabled = page === pages - 1;
  }

  show(0);
  const others = items.length > flagged ? `, then ${whole(items.length - flagged)} only noted` : "";
  return card(
    "Rows",
    `${count(flagged, "row")} flagged, the most suspect first${others}. Rows count from 0.`,
    el("div.actions", el("button", { onclick: action(save) }, "Download these rows")),
    pages > 1 && el("nav.pager", { "aria-label": "Pages" }, previous, place, next),
    el("table.table.flagged", el("thead", el("tr", el("th.number", "Row"), el("th", "Reason"))), body),
  );
}

const rowLine = ({ row, kind, reason }) =>
  el(
    "tr",
    el("td.number", whole(row)),
    el("td", el("span.key", { "data-kind": kind }, KINDS[kind] ?? "Not flagged"), el("p", prose(sentence(reason)))),
  );
