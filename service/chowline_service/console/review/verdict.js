// Trust, drop or relabel one row. Pressing a verdict that is shown as made takes it back.

import { el } from "../lib/dom.js";
import { action, choice, notify } from "../lib/parts.js";
import { cellText } from "../lib/words.js";
import { readsBothWays, typedText } from "./typed.js";

const PLAIN = /^-?\d+(\.\d+)?$/;

export function verdictButtons(item, model, review) {
  const [trust, drop] = [
    ["trust", "Trust"],
    ["drop", "Drop"],
  ].map(([verdict, text]) => {
    const isMade = () => item.decision?.action === verdict;
    const toggle = () =>
      review.decide(isMade() ? { withdraw: [item.decision] } : { decisions: [{ row: item.row, action: verdict }] });
    const button = el("button", { "data-verdict": verdict, onclick: action(toggle) }, text);
    review.watch(() => (button.ariaPressed = String(isMade())));
    return button;
  });
  if (model.target === null) return el("div.verdict", trust, drop);
  trust.disabled = item.label == null && item.decision?.action !== "trust"; // there is nothing to learn from it
  return el("div.verdict", trust, drop, relabelling(item, model, review));
}

function relabelling(item, model, review) {
  const { row } = item;
  const picker = model.classes ? classPicker(item, model.classes) : numberPicker(item);
  const stored = () => item.decision?.label ?? null;
  const isMade = () => item.decision?.action === "relabel" && cellText(stored()) === cellText(picker.label());
  const toggle = () => (isMade() ? review.decide({ withdraw: [item.decision] }) : relabel());

  async function relabel() {
    if (!picker.control.reportValidity()) return;
    await review.decide({ decisions: [{ row, action: "relabel", label: picker.label() }] }).catch((error) => {
      showStored();
      throw error;
    });
  }

  function showStored() {
    if (stored() !== null) picker.show(stored());
    showMade();
  }

  function showMade() {
    button.ariaPressed = String(isMade());
  }

  const button = el("button", { "data-verdict": "relabel", onclick: action(toggle) }, "Relabel as");
  picker.control.ariaLabel = "New label";
  picker.control.addEventListener("input", showMade);
  // A class is chosen in one step. A number is typed, so it waits for Enter or the button.
  if (model.classes)
    picker.control.addEventListener(
      "change",
      () => stored() !== null && relabel().catch(({ message }) => notify(message)),
    );
  picker.control.addEventListener("keydown", (event) => event.key === "Enter" && action(relabel)(event));
  let seen; // a change to another row must not wipe what is being typed here
  review.watch(() => {
    if (stored() === seen) return showMade();
    seen = stored();
    showStored();
  });
  return el("span.joined", button, picker.control);
}

/** Options are positions, since a label may be a number, a boolean or text. */
function classPicker(item, classes) {
  const labels = [...classes];
  const others = classes.filter((label) => label !== item.label);
  const wanted = item.suggested_label ?? (others.length === 1 ? others[0] : null);
  const options = labels.map((label, at) => [at, cellText(label)]);
  const control = choice(
    { required: true },
    wanted === null ? [["", "Choose"], ...options] : options,
    labels.indexOf(wanted),
  );
  function show(label) {
    if (!labels.includes(label)) control.append(el("option", { value: labels.push(label) - 1 }, cellText(label)));
    control.value = labels.indexOf(label);
  }
  return { control, show, label: () => labels[control.value] };
}

/** The box takes text, since a number box drops the comma of `1850,50`. The service reads it as its column is read. */
function numberPicker(item) {
  // A value worked out from a row with a broken cell is no guide.
  const suggested = item.kind === "broken_cell" ? null : item.suggested_label;
  const control = el("input", { required: true, value: typedText(suggested ?? item.label) });
  const label = () => (PLAIN.test(control.value) && !readsBothWays(control.value) ? +control.value : control.value);
  return { control, show: (stored) => (control.value = typedText(stored)), label };
}
