// The one table of metrics. Its words come from the service, which uses them everywhere.

import { el } from "../lib/dom.js";
import { figure, percent } from "../lib/words.js";

const BEST = { low: "Lower is better.", high: "Higher is better.", one: "Nearer 1 is better." };

export const metricText = (definition, value) =>
  value == null ? "–" : definition.percent ? percent(value) : figure(value);

/** `columns` are pairs of a heading and its metrics by name. With `only`, the table is short and explains nothing. */
export function metricsTable(definitions, columns, { title = "Metric", only } = {}) {
  const names = (only ?? Object.keys(definitions)).filter((name) => columns.some(([, metrics]) => name in metrics));
  const line = (name) => {
    const definition = definitions[name];
    const meaning = `${definition.meaning} ${BEST[definition.best]}`;
    return el(
      "tr",
      el("th", { scope: "row", title: meaning }, definition.title, !only && el("p.note", meaning)),
      columns.map(([, metrics]) => el("td.number", metricText(definition, metrics[name]))),
    );
  };
  const head = el(
    "tr",
    el("th", title),
    columns.map(([heading]) => el("th.number", heading)),
  );
  return el("table.table.metrics", el("thead", head), el("tbody", names.map(line)));
}
