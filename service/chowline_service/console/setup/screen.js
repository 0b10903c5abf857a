// The settings of a job: the target, a name, and the columns to use.

import { create, get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { action, problem, warnings } from "../lib/parts.js";
import { cellText, count } from "../lib/words.js";
import { columnPicker, roles } from "./columns.js";
import { Draft } from "./draft.js";
import { readAgain } from "./drop-zone.js";
import { mainSettings, moreSettings } from "./settings.js";
import { likelyTarget, unusedName } from "./suggestions.js";

const EXAMPLE_ROWS = 30;
const EXAMPLES = 8;
const TEST_TABLES = 50;

/** With `job` in the query, the settings start as that job's. */
export async function setupScreen({ id, query, signal }) {
  const path = `datasets/${encodeURIComponent(id)}`;
  const [dataset, first, ids, tables, job] = await Promise.all([
    get(path),
    get(`${path}/rows`, { limit: EXAMPLE_ROWS }),
    get(`${path}/ids`),
    get("datasets", { limit: TEST_TABLES }),
    query.has("job") && get(`jobs/${encodeURIComponent(query.get("job"))}`),
  ]);
  for (const column of dataset.columns) {
    column.examples = [...new Set(first.items.map((row) => cellText(row[column.name])))]
      .filter(Boolean)
      .slice(0, EXAMPLES);
  }
  const start = job.spec ?? {
    target: likelyTarget(dataset, ids),
    name: await unusedName(dataset.name ?? ""),
    ignore: [],
    column_types: {},
  };
  // The service adds the name's review as it now stands, which an earlier job's decisions would overrule.
  const draft = new Draft({ ...start, dataset_id: dataset.id, decisions: [], retrain_of: null }, query);
  const refusal = el("div", problem());

  async function train() {
    const { spec } = draft;
    if (spec.target === null) return refusal.replaceChildren(problem("Choose the column to predict."));
    draft.set({ name: spec.name }); // or Back would suggest another, once this one is taken
    try {
      const ignore = spec.ignore.filter((name) => !roles(spec).includes(name));
      go(link(["jobs", (await create("jobs", { ...spec, ignore })).id]));
    } catch (error) {
      refusal.replaceChildren(problem(error.message));
    }
  }

  const more = el(
    "details.card",
    el("summary", "More settings"),
    el("div.stack", moreSettings(dataset, draft, tables.items, signal)),
  );
  const isChanged = (control) => control.selectedIndex > 0 || control.valueAsNumber > 0;
  more.open = [...more.querySelectorAll("select, input")].some(isChanged);
  return el(
    "div.stack",
    el(
      "header.title",
      el("h1", dataset.name ?? "New model"),
      el("p.note", `${count(dataset.rows, "row")} · ${count(dataset.columns.length, "column")}`),
    ),
    warnings(dataset.warnings),
    readAgain(dataset, signal),
    el(
      "form.stack",
      { onsubmit: action(train) },
      el("div.split", el("section.card", mainSettings(dataset, draft)), columnPicker(dataset, ids, draft)),
      more,
      el("div.submit", refusal, el("button.primary", "Train")),
    ),
  );
}
