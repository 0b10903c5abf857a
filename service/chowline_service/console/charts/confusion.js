// Which classes are taken for which, with each class's recall and precision.

import { el } from "../lib/dom.js";
import { cellText, percent, whole } from "../lib/words.js";

const MOST_IN_MATRIX = 12;

export function confusion({ by_class: classes, confusion: counts }) {
  const matrix = classes.length <= MOST_IN_MATRIX ? counts : null;
  const share = (value) => el("td.number", value == null ? "–" : percent(value));
  const cell = (rows, truth) => (found, predicted) =>
    el(
      "td.number.count",
      { "--share": rows ? found / rows : 0, "data-kind": predicted === truth ? "trusted" : "flagged" },
      whole(found),
    );
  const line = ({ label, rows, recall, precision }, truth) =>
    el(
      "tr",
      el("th", { scope: "row" }, cellText(label)),
      matrix ? matrix[truth].map(cell(rows, truth)) : el("td.number", whole(rows)),
      share(recall),
      share(precision),
    );
  const head = el(
    "tr",
    el("th", "Label"),
    matrix ? classes.map(({ label }) => el("th.predicted", "as ", cellText(label))) : el("th.number", "Rows"),
    el("th.number", "Recall"),
    el("th.number", "Precision"),
  );
  return el(
    "div.sideways.long",
    { tabindex: 0 },
    el("table.table.confusion", el("thead", head), el("tbody", classes.map(line))),
  );
}
