// Why a row got its prediction: parts that add up to it.

import { el } from "../lib/dom.js";
import { card } from "../lib/parts.js";
import { cellText, count, figure, figuresBetween } from "../lib/words.js";
import { bars } from "./bars.js";

const SHOWN = 8;
const LONGEST_CELL = 24;

export function contributions(
  { contributions: [parts], baseline: [baseline], predictions: [prediction], classes },
  row,
) {
  const ranked = Object.entries(parts).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const rest = ranked.splice(SHOWN);
  const sum = (entries) => entries.reduce((total, [, part]) => total + part, 0);
  const named = ranked.map(([name, part]) => [
    [name, " ", el("span.note", shortened(cellText(row[name]) || "missing"))],
    part,
  ]);
  if (rest.length) named.push([count(rest.length, "other column"), sum(rest)]);
  const items = named.map(([label, part]) => ({
    label,
    value: Math.abs(part),
    text: `${part > 0 ? "+" : ""}${figure(part, 3)}`,
    kind: part < 0 ? "flagged" : null,
  }));
  const what = classes ? ["the log-odds of ", el("code", cellText(prediction))] : "the prediction";
  const total = baseline + sum(named);
  const written = figuresBetween(baseline, total, classes ? 3 : 6);
  const span = ` from a baseline of ${written(baseline)} to ${written(total)}.`;
  return card("Why", ["The columns move ", what, span], bars(items));
}

const shortened = (text) => (text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL - 1)}…` : text);
