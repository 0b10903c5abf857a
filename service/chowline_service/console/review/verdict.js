// Trust, drop or relabel one row. Pressing a verdict again takes it back.

import { el } from "../lib/dom.js";
import { action, choice } from "../lib/parts.js";
import { cellText } from "../lib/words.js";

export function verdictButtons(item, model, review) {
  const { row } = item;
  const picker = model.classes ? classPicker(item, model.classes) : numberPicker(item);
  const toggle = (verdict) => {
    if (item.decision?.action === verdict) return review.decide([], [row]);
    if (verdict !== "relabel") return review.decide([{ row, action: verdict }]);
    return picker.control.reportValidity() && relabel();
  };
  const relabel = () => review.decide([{ row, action: "relabel", label: picker.label() }]);
  const button = (verdict, text) => el("button", { "data-verdict": verdict, onclick: action(() => toggle(verdict)) }, text);
  const buttons = [button("trust", "Trust"), button("drop", "Drop"), button("relabel", "Relabel as")];

  picker.control.ariaLabel = "New label";
  const followPicker = () => item.decision?.action === "relabel" && picker.control.reportValidity() && relabel();
  picker.control.addEventListener("change", action(followPicker));
  review.watch(() => {
    for (const each of buttons) each.ariaPressed = String(each.dataset.verdict === item.decision?.action);
  });
  const [trust, drop, relabelAs] = buttons;
  return el("div.verdict", trust, drop, el("span.joined", relabelAs, picker.control));
}

/** Options are positions, since a label may be a number, a boolean or text. */
function classPicker(item, classes) {
  const wanted = item.decision?.label ?? item.suggested_label ?? classes.find((label) => label !== item.label);
  const labels = classes.includes(wanted) ? classes : [...classes, wanted];
  const control = choice({}, labels.map((label, at) => [at, cellText(label)]), labels.indexOf(wanted));
  return { control, label: () => labels[control.value] };
}

function numberPicker(item) {
  const suggested = item.suggested_label == null ? item.label : Number(item.suggested_label.toPrecision(4));
  const control = el("input", { type: "number", step: "any", required: true, value: item.decision?.label ?? suggested });
  return { control, label: () => control.valueAsNumber };
}
