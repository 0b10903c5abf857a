// The settings of a job: the target, a name, and the columns to use.

import { get, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { action, choice, field, warnings } from "../lib/parts.js";
import { count, prose } from "../lib/words.js";
import { columnPicker } from "./columns.js";

const AUTOMATIC = ["", "Automatic"];
const MORE = [
  ["task", "Task", [["classification", "Predict a class"], ["regression", "Predict a number"]]],
  ["hypothesis", "Kind of model", [["linear", "Linear"], ["polynomial", "Polynomial"], ["trees", "Trees"], ["network", "Network"]]],
  ["decimal", "Decimal mark", [[".", "Point, as in 1.5"], [",", "Comma, as in 1,5"]]],
  ["day_first", "Order of dates", [["true", "Day first"], ["false", "Month first"]]],
];

export async function setupScreen({ id, query }) {
  const file = query.get("file") ?? "";
  const [dataset, freeName] = await Promise.all([get(`datasets/${encodeURIComponent(id)}`), unusedName(file)]);
  const names = dataset.columns.map((column) => [column.name, column.name]);
  const target = choice({ name: "target" }, names, names.at(-1)[0]);
  const idColumn = choice({ name: "id_column" }, [["", "None"], ...names]);
  const name = el("input", { name: "name", value: freeName, maxlength: 100, pattern: "[A-Za-z0-9][\\w.\\-]*" });
  const columns = columnPicker(dataset, target, idColumn);
  const problem = el("p.problem", { role: "alert" });

  async function train() {
    const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    // Form data would rewrite a line break in a column's name.
    const roles = { target: target.value, id_column: idColumn.value || null };
    try {
      const job = await send("POST", "jobs", { dataset_id: dataset.id, ...given, ...roles, ...columns.settings() });
      go(link(["jobs", job.id]));
    } catch (error) {
      fill(problem, prose(error.message));
    }
  }

  const more = MORE.map(([name, label, options]) => field(label, choice({ name }, [AUTOMATIC, ...options])));
  const form = el(
    "form.card",
    { onsubmit: action(train) },
    field("Column to predict", target),
    field("Column that names each row", idColumn, "Shown beside bad rows, and not learned from."),
    field("Model name", name, "No spaces or accents. A name in use gets a new version."),
    el("details", el("summary", "More settings"), el("div.stack.tight", more)),
    problem,
    el("button.primary", "Train"),
  );
  return el(
    "div.stack",
    el(
      "header.title",
      el("h1", file || "New model"),
      el("p.note", `${count(dataset.rows, "row")} · ${count(dataset.columns.length, "column")}`),
    ),
    warnings(dataset.warnings),
    el("div.split", form, columns.element),
  );
}

/** Training under a name in use would change what that name serves, so the suggestion is always a new one. */
async function unusedName(file) {
  const words = file.replace(/\.[^.]*$/, "").normalize("NFKD").replace(/\p{M}/gu, "").match(/[A-Za-z0-9]+/g);
  const stem = words?.join("-").slice(0, 60) ?? "model";
  for (let number = 1; number <= 20; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!(await get("models", { name, limit: 0 })).total) return name;
  }
  return "";
}
