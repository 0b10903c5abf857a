// One cell of a row under review. Pressing its value corrects it; typing the uploaded value again takes that back.

import { el, fill } from "../lib/dom.js";
import { action } from "../lib/parts.js";
import { cellText, figure } from "../lib/words.js";
import { inheritedVerdict } from "./review.js";
import { typedText } from "./typed.js";

const REPAIR_DIGITS = 7;

export function cell(name, item, model, review) {
  const { row } = item;
  const faulty = item.columns.includes(name);
  const uploaded = cellText(item.cells[name]);
  const isLabel = name === model.target;
  const value = el("dd");
  const shown = isLabel ? el("span") : el("button.value", { title: `Correct ${name}`, onclick: edit });
  const words = (tag, text) => (text ? el(tag, text) : el("i.note", "missing"));
  const decided = () => (isLabel ? (item.decision?.label ?? undefined) : item.corrections[name]);

  function edit() {
    const before = decided(); // someone else may correct the cell while the box is open
    const text = before === undefined ? uploaded : typedText(before);
    const input = el("input", {
      "aria-label": `New ${name}`,
      value: text,
      onkeydown: ({ key }) => key === "Escape" && close(),
    });
    const save = async () => {
      const correction = (to) => [{ row, action: "correct", cells: { [name]: to } }];
      const change =
        input.value === uploaded ? { withdraw: correction(before) } : { decisions: correction(input.value || null) };
      if (input.value !== text) await review.decide(change);
      close();
    };
    const cancel = el("button", { type: "button", onclick: close }, "Cancel");
    fill(value, el("form.correction", { onsubmit: action(save) }, input, el("button.primary", "Save"), cancel));
    input.select();
  }

  function close() {
    fill(value, shown);
    shown.focus();
  }

  review.watch(() => {
    const asUploaded = decided() === undefined;
    const isTrusted = (inheritedVerdict(item) ?? item.decision?.action) === "trust";
    const repair = asUploaded && !isTrusted ? repairText(name, item) : "";
    shown.dataset.repair = repair === uploaded ? "" : repair;
    fill(
      shown,
      asUploaded
        ? words(faulty ? "mark" : "span", uploaded)
        : [words("del", uploaded), " ", words("ins", cellText(decided()))],
    );
  });
  return el(faulty ? "div.faulty" : "div", el("dt", { title: name }, name), fill(value, shown));
}

function repairText(name, item) {
  const repair = item.repairs.find(({ column }) => column === name);
  if (!repair || repair.number === item.cells[name]) return "";
  return repair.level ?? (repair.number === null ? "missing" : figure(repair.number, REPAIR_DIGITS));
}
