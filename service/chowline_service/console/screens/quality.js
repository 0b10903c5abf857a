// How well a model does: on its own held-out rows, on its test table, and on any labelled file.

import { confusion } from "../charts/confusion.js";
import { calibration } from "../charts/curves.js";
import { metricsTable } from "../charts/metrics.js";
import { get, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { fileZone } from "../lib/file-zone.js";
import { card, choice, field, warnings } from "../lib/parts.js";
import { cellText, count, prose } from "../lib/words.js";
import { basis, heldOutOf } from "./basis.js";
import { positiveOf, thresholdCard } from "./threshold.js";

export async function qualityTab({ model, refresh }) {
  const definitions = await get("metric-definitions");
  const heldOut = model.metrics && heldOutOf(model);
  const sources = [
    ["Held out", heldOut],
    ["Test table", model.metrics?.test],
  ].filter(([, evaluation]) => evaluation?.rows);
  const figures = el("div.stack");
  const groupedBy =
    model.classes?.length === 2 ? `the probability of \`${cellText(positiveOf(model))}\`` : "prediction";
  let positive = proposedClass(model, sources[0]?.[1]);

  function show(chosen) {
    const [, evaluation] = sources[chosen];
    const { metrics, curve } = about(evaluation, positive, model.classes);
    const turn = ({ target }) => {
      positive = model.classes[target.selectedIndex];
      show(chosen);
      document.getElementById("positive").focus();
    };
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
      model.classes?.length === 2 &&
        el(
          "div.fields.wide",
          field(
            "Class to find",
            choice(
              { id: "positive", onchange: turn },
              model.classes.map((label) => [label, cellText(label)]),
              positive,
            ),
            curve
              ? "Average precision and the threshold are about it."
              : "These rows were not measured for it. Evaluate on a labelled file.",
          ),
        ),
      el("p.basis", prose(basis(model, evaluation))),
      warnings(evaluation.warnings ?? []),
      el(
        "div.grid",
        card(
          "Metrics",
          evaluation === heldOut && "Held-out rows are those not flagged, each predicted without being learned from.",
          metricsTable(definitions, [["Value", metrics]]),
        ),
        curve && thresholdCard(model, positive, curve, refresh),
        evaluation.calibration?.length > 0 &&
          card(
            "Calibration",
            prose(`Rows are grouped by ${groupedBy}. On the diagonal, a prediction means what it says.`),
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

/** The rarer of two, unless the model has been given a class or a threshold. */
function proposedClass(model, evaluation) {
  if (model.positive_class != null || model.threshold != null || !evaluation?.other_precision_recall) {
    return positiveOf(model);
  }
  const [first, second] = evaluation.by_class;
  return (first.rows < second.rows ? first : second).label;
}

/** An evaluation's metrics and curve for either of two classes. */
function about(evaluation, label, classes) {
  if (label === positiveOf({ ...evaluation, classes })) {
    return { metrics: evaluation.metrics, curve: evaluation.precision_recall };
  }
  const figure = evaluation.by_class?.find((each) => each.label === label).average_precision;
  return { metrics: { ...evaluation.metrics, average_precision: figure }, curve: evaluation.other_precision_recall };
}
