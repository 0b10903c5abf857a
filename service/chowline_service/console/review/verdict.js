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
  trust.disabled = item.label == null && item.decision?.action !== "trust"; // there is nothing to learn from it
  return el("div.verdict", trust, drop, el("span.joined", relabelAs, picker.control));
}

/** Options are positions, since a label may be a number, a boolean or text. */
function classPicker(item, classes) {
  const others = classes.filter((label) => label !== item.label);
  const wanted = item.decision?.label ?? item.suggested_label ?? (others.length === 1 ? others[0] : null);
  const labels = wanted === null || classes.includes(wanted) ? classes : [...classes, wanted];
  const options = labels.map((label, at) => [at, cellText(label)]);
  const control = choice({ required: true }, wanted === null ? [["", "Choose"], ...options] : options, labels.indexOf(wanted));
  return { control, label: () => labels[control.value] };
}

function numberPicker(item) {
  // A value worked out from a row with a broken cell is no guide.
  const doubted = item.kind === "wrong_label" && item.suggested_label != null;
  const suggested = doubted ? Number(item.suggested_label.toPrecision(4)) : item.label;
  const control = el("input", { type: "number", step: "any", required: true, value: item.decision?.label ?? suggested });
  return { control, label: () => control.valueAsNumber };
}
