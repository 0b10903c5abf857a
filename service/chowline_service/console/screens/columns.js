// A table's columns, to leave some out or correct their types.

import { el, fill } from "../lib/dom.js";
import { card, choice } from "../lib/parts.js";
import { count, percent, whole } from "../lib/words.js";

const SHOWN = 60;
const TYPES = ["number", "category", "boolean", "date", "text", "vector"].map((type) => [type, type]);

/** `target` and `idColumn` are the controls that give two columns other roles. */
export function columnPicker(dataset, target, idColumn) {
  const ignored = new Set();
  const types = new Map();
  const body = el("tbody");
  const rest = el("p.note");
  const search = el("input", { type: "search", placeholder: "Find a column", "aria-label": "Find a column", oninput: draw });
  const roleOf = (name) => (name === target.value ? "target" : name === idColumn.value ? "id" : null);

  function line({ name, type, missing }) {
    const use = el("input", {
      type: "checkbox",
      checked: !ignored.has(name),
      "aria-label": `Use ${name}`,
      onchange: () => (use.checked ? ignored.delete(name) : ignored.add(name)),
    });
    const onchange = (event) => types.set(name, event.target.value);
    return el(
      "tr",
      el("td", roleOf(name) ? el("span.badge.good", roleOf(name)) : use),
      el("th", { scope: "row" }, name),
      el("td", choice({ "aria-label": `Type of ${name}`, onchange }, TYPES, types.get(name) ?? type)),
      el("td.number", { title: count(missing, "cell") }, missing ? percent(missing / dataset.rows) : "–"),
    );
  }

  function draw() {
    const found = dataset.columns.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase()));
    fill(body, found.slice(0, SHOWN).map(line));
    fill(rest, found.length > SHOWN && `And ${whole(found.length - SHOWN)} more. Search to find them.`);
  }

  for (const control of [target, idColumn]) control.addEventListener("change", draw);
  draw();
  const head = el("tr", el("th", "Use"), el("th", "Column"), el("th", "Read as"), el("th.number", "Missing"));
  return {
    element: card(
      "Columns",
      "Leave out any that will not be known when you predict.",
      dataset.columns.length > SHOWN && search,
      el("table.columns", el("thead", head), body),
      rest,
    ),
    settings: () => ({ ignore: [...ignored].filter((name) => !roleOf(name)), column_types: Object.fromEntries(types) }),
  };
}
