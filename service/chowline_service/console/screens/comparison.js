// One version beside another: what changed, and both on the same rows.

import { metricsTable } from "../charts/metrics.js";
import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { go, modelLink } from "../lib/links.js";
import { asControl, message } from "../lib/messages.js";
import { card, choice, field, problem } from "../lib/parts.js";
import { count, prose, tableName } from "../lib/words.js";
import { basis } from "./basis.js";

const TABLES = 50;
const BADGES = {
  better: ["span.badge.good", "better"],
  worse: ["span.badge.bad", "worse"],
  same: ["span.badge", "no clear difference"],
};

/** By default the other is the version that serves, or else the one before. */
export async function comparisonCard(model, versions, serving, query) {
  const others = versions.filter(({ id }) => id !== model.id);
  if (!others.length) return null;
  const other =
    others.find(({ id }) => id === (query.get("with") ?? serving.model_id)) ??
    others.find(({ version }) => version < model.version) ??
    others.at(-1);
  const [comparison, definitions, tables] = await Promise.all([
    get(`models/${model.id}/comparison`, { other: other.id, dataset_id: query.get("on") }).catch((error) => error),
    get("metric-definitions"),
    get("datasets", { limit: TABLES }),
  ]);
  const labelled = tables.items.filter(({ columns }) => columns.some(({ name }) => name === model.target));
  const parts = ({ id, made_from: sources }) => [id, ...sources];
  const learned = [model, other].flatMap(({ spec: { dataset_id: id } }) => [
    id,
    ...(tables.items.find((table) => table.id === id)?.made_from ?? []),
  ]);
  const tableOptions = labelled.map((table) => [
    table.id,
    `${tableName(table)}${parts(table).some((id) => learned.includes(id)) ? " (trained on)" : ""}`,
  ]);
  const canScore = model.target !== null && other.target !== null;
  const picker = (label, name, options, chosen) => {
    const onchange = ({ target }) =>
      go(modelLink(model, "versions", { ...Object.fromEntries(query), [name]: target.value }));
    return field(label, choice({ id: `compare-${name}`, onchange }, options, chosen));
  };
  return card(
    `Version ${model.version} beside version ${other.version}`,
    null,
    el(
      "div.fields.wide",
      picker(
        "Compare with",
        "with",
        others.map(({ id, version }) => [id, `Version ${version}`]),
        other.id,
      ),
      canScore &&
        picker(
          "On the rows of",
          "on",
          [["", serving.test_dataset_id ? "The test table" : "No table"], ...tableOptions],
          query.get("on"),
        ),
    ),
    comparison instanceof Error
      ? problem(comparison.message)
      : el("div.grid", changes(comparison), canScore && scores(comparison, model, other, definitions)),
  );
}

function changes(comparison) {
  const named = (text) => text.replace(/^`\w+`(?= is (?!a ))/, asControl);
  const items = comparison.changes.map((text) => el("li", message(named(text))));
  return el("div", el("h3", "What changed"), items.length ? el("ul.points", items) : el("p.note", "Nothing."));
}

function scores({ test }, model, other, definitions) {
  if (!test)
    return el(
      "p.note",
      "Each version held out rows of its own, so their figures do not compare. Choose a labelled table that neither learned from.",
    );
  const columns = [
    [`Version ${model.version}`, test.this.metrics],
    [`Version ${other.version}`, test.other.metrics],
  ];
  return el(
    "div.stack.tight",
    el("h3", `On the same ${count(test.this.rows, "row")} `, el(...BADGES[test.verdict])),
    el("p", prose(test.text)),
    metricsTable(definitions, columns, { only: Object.keys(definitions) }),
    bases([model, test.this], [other, test.other]).map((text) => el("p.note.basis", prose(text))),
  );
}

function bases(...scored) {
  const texts = scored.map(([version, evaluation]) => basis(version, evaluation));
  return texts[0] === texts[1] ? [texts[0]] : texts.map((text, at) => `Version ${scored[at][0].version}: ${text}`);
}
