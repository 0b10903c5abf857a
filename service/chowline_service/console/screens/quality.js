// How well a model does: on its own held-out rows, on its test table, and on any labelled file.

import { confusion } from "../charts/confusion.js";
import { calibration } from "../charts/curves.js";
import { metricsTable } from "../charts/metrics.js";
import { get, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { fileZone } from "../lib/file-zone.js";
import { card, warnings } from "../lib/parts.js";
import { count } from "../lib/words.js";
import { thresholdCard } from "./threshold.js";

export async function qualityTab({ model, refresh }) {
  const definitions = await get("metric-definitions");
  const { held_out: heldOut, test, trusted_rows: kept } = model.metrics ?? {};
  const older = kept && { rows: kept.rows, metrics: kept.robust }; // all that a model from release 0.1 has
  const sources = [
    ["Held out", heldOut ?? older],
    ["Test table", test],
  ].filter(([, evaluation]) => evaluation);
  const figures = el("div.stack");

  function show(chosen) {
    const [, evaluation] = sources[chosen];
    const chip = ([name, { rows }], at) =>
      el(
        "button.source",
        { id: `source-${at}`, "aria-pressed": at === chosen, onclick: () => pick(at) },
        name,
        el("span.note", count(rows, "row")),
      );
    fill(
      figures,
      el("div.actions", { role: "group", "aria-label": "Rows to measure on" }, sources.map(chip)),
      warnings(evaluation.warnings ?? []),
      el(
        "div.grid",
        card(
          "Metrics",
          chosen === 0 && kept && "Held-out rows are those not flagged, each predicted without being learned from.",
          metricsTable(definitions, [["Value", evaluation.metrics]]),
        ),
        evaluation.precision_recall?.length > 0 && thresholdCard(model, evaluation.precision_recall, refresh),
        evaluation.calibration?.length > 0 &&
          card(
            "Calibration",
            "Rows are grouped by prediction. On the diagonal, a prediction means what it says.",
            calibration(evaluation.calibration, model.classes),
          ),
        evaluation.by_class &&
          card(
            "Classes",
            "Recall is the share of a class that is found; precision, the share of its predictions that are right.",
            confusion(evaluation),
          ),
      ),
    );
  }

  function pick(at) {
    show(at);
    document.getElementById(`source-${at}`).focus();
  }

  async function evaluate(file) {
    sources.push([file.name, await send("POST", `models/${model.id}/evaluate`, file)]);
    pick(sources.length - 1);
  }

  if (sources.length) show(sources.length - 1);
  else fill(figures, el("p.card.note", "The table had too few rows to hold any out."));
  return el("div.stack.low-zone", fileZone("Evaluate on a labelled file", evaluate), figures);
}
