// The settings of a job: the target, a name, and the columns to use.

import { create, get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { READING, SETTINGS } from "../lib/messages.js";
import { tableTitle } from "../lib/names.js";
import { action, confirmThen, problem, warnings } from "../lib/parts.js";
import { cellText, count, prose } from "../lib/words.js";
import { columnPicker } from "./columns.js";
import { Draft } from "./draft.js";
import { readAgain } from "./drop-zone.js";
import { FOR_FITTING, mainSettings, moreSettings } from "./settings.js";
import { likelyTarget, unusedName } from "./suggestions.js";
import { doubtAboutTarget, isLearnedFrom, roles } from "./usage.js";

const EXAMPLE_ROWS = 30;
const EXAMPLES = 8;
const TEST_TABLES = 50;

/** With `job` in the query, the settings start as that job's. */
export async function setupScreen({ id, query, signal }) {
  const path = `datasets/${encodeURIComponent(id)}`;
  const dataset = await get(path); // first, so that it is this call which says that the table is gone
  const [first, ids, tables, textModels, job] = await Promise.all([
    get(`${path}/rows`, { limit: EXAMPLE_ROWS }),
    get(`${path}/ids`),
    get("datasets", { limit: TEST_TABLES }),
    get("text-models"),
    query.has("job") && get(`jobs/${encodeURIComponent(query.get("job"))}`),
  ]);
  for (const column of dataset.columns) {
    column.isId = ids.includes(column.name);
    column.isEmpty = column.missing === dataset.rows;
    column.examples = [...new Set(first.items.map((row) => cellText(row[column.name])))]
      .filter(Boolean)
      .slice(0, EXAMPLES);
  }
  const start = job.spec ?? {
    target: likelyTarget(dataset),
    name: await unusedName(dataset.name ?? ""),
    ignore: [],
    column_types: {},
  };
  // The service adds the name's review and rules as they now stand, which an earlier job's would overrule.
  const rules = job.spec && !job.model_id ? job.spec.rules : []; // only a job that succeeds gives them to its name
  const draft = new Draft({ ...start, dataset_id: dataset.id, decisions: [], rules, retrain_of: null }, query);
  const refusal = el("div", problem());

  const rereading = readAgain(dataset, signal);
  const controls = { settings: rereading ? [...SETTINGS, ...READING] : SETTINGS };
  const refuse = (text) => refusal.replaceChildren(problem(text, controls));
  draft.watch(refuse); // a refusal was about the settings as they were

  function check() {
    const { spec } = draft;
    if (!dataset.columns.some((column) => isLearnedFrom(column, spec)))
      return refuse(`Tick at least one column to ${spec.target === null ? "audit" : "learn from"}.`);
    const doubt = doubtAboutTarget(dataset, spec);
    if (!doubt) return train();
    confirmThen(`Predict ${spec.target}?`, el("p", prose(doubt)), "Train anyway", train, "Choose another");
  }

  async function train() {
    const { spec } = draft;
    draft.set({ name: spec.name }); // or Back would suggest another, once this one is taken
    try {
      const ignore = spec.ignore.filter((name) => !roles(spec).includes(name));
      const sent = Object.entries(spec).filter(([name]) => spec.target !== null || !FOR_FITTING.includes(name));
      go(link(["jobs", (await create("jobs", { ...Object.fromEntries(sent), ignore })).id]));
    } catch (error) {
      refuse(error.message);
    }
  }

  const submit = el("button.primary");
  draft.watch(() => (submit.textContent = draft.spec.target === null ? "Audit" : "Train"));
  const more = el(
    "details.card",
    el("summary", "More settings"),
    el("div.stack", moreSettings(dataset, draft, tables.items, textModels, signal)),
  );
  const isChanged = (control) => control.selectedIndex > 0 || control.valueAsNumber > 0;
  more.open = [...more.querySelectorAll("select, input")].some(isChanged);
  return el(
    "div.stack",
    el(
      "header.title",
      el("h1", tableTitle(dataset)),
      el("p.note", `${count(dataset.rows, "row")} · ${count(dataset.columns.length, "column")}`),
    ),
    warnings(dataset.warnings, controls),
    rereading,
    el(
      "form.stack",
      { onsubmit: action(check) },
      el("div.split", el("section.card", mainSettings(dataset, draft)), columnPicker(dataset, draft)),
      more,
      el("div.submit", refusal, submit),
    ),
  );
}
