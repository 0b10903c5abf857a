// From what probability a model predicts its positive class.

import { precisionAndRecall } from "../charts/curves.js";
import { send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { action, card, notify } from "../lib/parts.js";
import { cellText, percent, prose } from "../lib/words.js";

const DEFAULT = 0.5;

/** Only measured thresholds are offered, so the precision and recall that are shown are exact. */
export function thresholdCard(model, positive, curve, refresh) {
  const points = curve
    .filter(({ threshold }) => threshold > 0 && threshold < 1)
    .sort((a, b) => a.threshold - b.threshold);
  if (!points.length) return null;
  const plot = precisionAndRecall(points, show);
  const slider = el("input.under-plot", {
    type: "range",
    max: 1,
    step: 0.001,
    "aria-label": "Threshold",
    oninput: () => show(slider.valueAsNumber),
  });
  const effect = el("p", { role: "status" });
  let chosen;

  function show(wanted) {
    const distances = points.map(({ threshold }) => Math.abs(threshold - wanted));
    const { threshold, precision, recall } = points[distances.indexOf(Math.min(...distances))];
    chosen = threshold;
    slider.value = wanted;
    plot.mark(threshold);
    slider.ariaValueText = written(threshold);
    fill(
      effect,
      "At ",
      el("strong", written(threshold)),
      `, precision is ${percent(precision)} and recall is ${percent(recall)} for `,
      el("code", cellText(positive)),
      ".",
    );
  }

  const save = (method, body) =>
    action(async () => {
      const saved = await send(method, `models/${model.id}/threshold`, body?.());
      notify(`Version ${model.version} now predicts ${rule(saved)}.`);
      await refresh();
    });
  show(positive === positiveOf(model) ? (model.threshold ?? DEFAULT) : DEFAULT);
  return card(
    "Threshold",
    prose(`This version predicts ${rule(model)}.`),
    plot.element,
    slider,
    effect,
    el(
      "div.actions",
      el(
        "button.primary",
        { id: "threshold", onclick: save("PUT", () => ({ threshold: chosen, positive_class: positive })) },
        "Use this threshold",
      ),
      model.threshold != null && el("button", { onclick: save("DELETE") }, "Back to the likeliest class"),
    ),
  );
}

export const positiveOf = ({ positive_class: chosen, classes }) =>
  chosen ?? (classes?.length === 2 ? classes[1] : null);

export const rule = (model) =>
  model.threshold == null
    ? "the likeliest class"
    : `\`${cellText(positiveOf(model))}\` from a probability of ${written(model.threshold)} up`;

const written = (threshold) => String(Number(threshold.toPrecision(threshold > 0.999 ? 8 : 3)));
