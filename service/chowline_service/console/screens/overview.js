// What a fit found.

import { bars } from "../charts/bars.js";
import { histogram } from "../charts/histogram.js";
import { picture } from "../charts/picture.js";
import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { modelLink } from "../lib/links.js";
import { card, warnings } from "../lib/parts.js";
import { count, errorMeasure, figure, KINDS, percent, prose, whole } from "../lib/words.js";

const SHOWN_COLUMNS = 10;

export async function overviewTab({ model }) {
  const insights = await get(`models/${model.id}/insights`);
  return el(
    "div.stack",
    warnings(model.warnings),
    el(
      "div.grid",
      badRows(model),
      errors(model),
      card("The rows", "Similar rows lie close together. In a long table, the sample favours flagged rows.", picture(insights.picture)),
      card("Columns that matter", "Each one's share of the effect on predictions.", importance(insights)),
      card("Spread of suspicion", "Two separate heaps mean a clear verdict. Heights are square roots.", histogram(insights.suspicion)),
      rounds(model),
    ),
    card("The model", null, el("p", prose(model.choice))),
  );
}

function badRows(model) {
  const kinds = Object.entries(model.reasons).sort(([, a], [, b]) => b - a);
  const items = kinds.map(([kind, rows]) => (
    { label: KINDS[kind], value: rows, text: whole(rows), kind, href: modelLink(model, "review", { show: kind }) }
  ));
  const none = model.spec.filter ? "No row looked bad enough to set aside." : "The filter was off, so every row was trusted.";
  return card(
    "Bad rows",
    null,
    el("p.headline", el("strong", whole(model.flagged)), ` of ${count(model.rows, "row")} flagged, ${percent(model.flagged / model.rows)}`),
    model.flagged ? bars(items) : el("p.note", none),
    el("div.actions.foot", el("a.button.primary", { href: modelLink(model, "review") }, "Review the rows")),
  );
}

function errors(model) {
  const { key, title, write } = errorMeasure(model);
  const heading = `${title} on held-out rows`;
  if (!model.metrics) return card(heading, "The table has too few rows to hold any out.");
  const { trusted_rows: trusted, all_rows: all } = model.metrics;
  const bar = (label, value, kind) => ({ label, value: value ?? 0, text: value == null ? "–" : write(value), kind });
  const pair = (rows, caveat, { robust, plain }) =>
    el(
      "div",
      el("h3", rows, " ", el("span.note", caveat)),
      bars([bar("This model", robust[key]), bar("Plain fit", plain[key], "plain")]),
    );
  return card(
    heading,
    "Beside the same kind of fit with no filter. Lower is better.",
    pair("Trusted rows", "· this model chose them, which favours it", trusted),
    pair("All rows", "· bad labels count against both", all),
  );
}

function importance(insights) {
  const columns = Object.entries(insights.importance).sort(([, a], [, b]) => b - a);
  return bars(columns.slice(0, SHOWN_COLUMNS).map(([label, value]) => ({ label, value, text: percent(value) })));
}

function rounds(model) {
  const calm = model.rounds.every((round) => !round.removed);
  const items = model.rounds.map(({ eigenvalue, removed }, at) => ({
    label: `Round ${at + 1}: ${removed ? count(removed, "row") : "no rows"}`,
    value: Math.max(eigenvalue, 0),
    text: figure(eigenvalue, 3),
    kind: removed ? "flagged" : "plain",
  }));
  return card(
    "The filter's rounds",
    "Each finds the direction with the most excess variance (the bar) and holds back the rows that cause it. They are judged again before any is flagged.",
    items.length > 0 && el("div.scroll", bars(items)),
    el("p.note.foot", !items.length ? "It ran no rounds on this table." : calm && "No direction stood out enough to act on."),
  );
}
