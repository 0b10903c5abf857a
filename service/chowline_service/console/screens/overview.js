// What a fit found.

import { bars } from "../charts/bars.js";
import { findingCard } from "../charts/finding.js";
import { histogram } from "../charts/histogram.js";
import { metricsTable } from "../charts/metrics.js";
import { picture } from "../charts/picture.js";
import { datasetOf, get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { modelLink, settingsLink } from "../lib/links.js";
import { LABELS, settingsOf } from "../lib/messages.js";
import { card, warnings } from "../lib/parts.js";
import { count, figure, KINDS, percent, prose, whole } from "../lib/words.js";
import { findingRule } from "../review/finding.js";
import { waitingBar } from "../review/retrain.js";
import { findingsOf, Review } from "../review/review.js";
import { Rulebook } from "../rules/book.js";
import { basis, heldOutOf } from "./basis.js";
import { toldCard } from "./told.js";

const SHOWN_COLUMNS = 10;
const SHOWN_FINDINGS = 5;
const MOST_FINDINGS = 1000;
const OLDER = "This version is older than findings. The Review tab has its flagged rows, and can retrain it.";

export async function overviewTab({ model, signal }) {
  const isFitted = model.target !== null;
  const path = `models/${model.id}`;
  const status = await get(`${path}/review`);
  const [insights, findings, plots, definitions, dataset] = await Promise.all([
    isFitted && get(`${path}/insights`),
    findingsOf(path),
    get(`${path}/plots`),
    get("metric-definitions"),
    datasetOf(model),
  ]);
  const hasRules = findings?.some(({ rules }) => rules.length) ?? false;
  const review = dataset && hasRules ? new Review(model, status, [], findings, signal) : null;
  const book = hasRules && (await new Rulebook(model).load());
  return el(
    "div.stack",
    findingList(model, findings, plots, (finding) => findingRule(finding, model, dataset, review, book)),
    warnings(model.warnings.slice(model.caution ? 1 : 0), dataset ? settingsOf(model) : {}),
    isFitted ? aboutTheFit(model, insights, definitions) : badRows(model),
    toldCard(model, dataset),
    isFitted && card("The model", null, el("p", prose(model.choice))),
    isFitted && model.spec.distribution !== "unknown" && rounds(model),
    review && waitingBar(model, review),
  );
}

function aboutTheFit(model, insights, definitions) {
  return el(
    "div.grid",
    badRows(model, insights),
    besidePlainFit(model, definitions),
    card(
      "The rows",
      "Similar rows lie close together. In a long table, the sample favours flagged rows.",
      picture(insights.picture),
    ),
    card("Columns that matter", "Each one's share of the effect on predictions.", importance(insights)),
  );
}

function findingList(model, findings, plots, ruleOf) {
  if (!findings) return el("p.card.note", OLDER);
  const total = findings.length;
  const cards = findings.slice(0, MOST_FINDINGS).map((finding) => {
    const rows = { href: modelLink(model, "review", { finding: finding.id }) };
    return findingCard(
      finding,
      plots[finding.id],
      model,
      ruleOf(finding),
      finding.rows > 0 && el("p", el("a", rows, `See ${count(finding.rows, "row")}`)),
    );
  });
  const rest = cards.splice(SHOWN_FINDINGS);
  const none = model.spec.filter ? "Nothing was found wrong with this table." : "This model did not look for bad rows.";
  return el(
    "section.stack",
    { "aria-label": "Findings" },
    el("h2", total ? count(total, "finding") : "No findings"),
    total ? cards : el("p.card.note", none),
    rest.length > 0 && el("details", el("summary", `${whole(rest.length)} more`), el("div.stack", rest)),
    model.spec.threat === "accidents" &&
      findings.some(({ kind }) => kind === "disputed_group") &&
      adversaryAdvice(model),
  );
}

function adversaryAdvice(model) {
  const settings = settingsLink(model.job_id, model.spec, { name: model.name, threat: "adversary" });
  return el(
    "p.advice",
    "If someone could have planted rows in this table on purpose, ",
    el("a", { href: settings }, `train again with “${LABELS.threat}: An adversary”`),
    ", which sets a disputed group aside instead of learning from it.",
  );
}

function badRows(model, insights) {
  const kinds = Object.entries(model.reasons).sort(([, a], [, b]) => b - a);
  const items = kinds.map(([kind, rows]) => ({
    label: KINDS[kind],
    value: rows,
    text: whole(rows),
    kind,
    href: modelLink(model, "review", { show: kind }),
  }));
  const none = model.spec.filter ? "No row is more likely wrong than right." : "Every row was trusted.";
  return card(
    "Bad rows",
    null,
    el(
      "p.headline",
      el("strong", whole(model.flagged)),
      ` of ${count(model.rows, "row")} flagged, ${percent(model.flagged / model.rows)}`,
    ),
    model.flagged ? bars(items) : el("p.note", none),
    insights && [
      el("p.note.foot", "Rows by suspicion, on a square-root scale. Two separate heaps mean a clear verdict."),
      histogram(insights.suspicion),
    ],
    el("div.actions", el("a.button.primary", { href: modelLink(model, "review") }, "Review the rows")),
  );
}

function besidePlainFit(model, definitions) {
  const heading = "Beside a plain fit";
  if (!model.metrics?.all_rows.rows) return card(heading, "The table has too few rows to hold any out.");
  const { trusted_rows: kept, all_rows: all, text } = model.metrics;
  const shown = model.classes ? ["error", "log_loss"] : ["rmse", "mae"];
  const table = (title, { rows, robust, plain }) =>
    rows > 0 &&
    metricsTable(
      definitions,
      [
        ["This model", robust],
        ["Plain fit", plain],
      ],
      { title, only: shown },
    );
  return card(
    heading,
    "The same kind of fit with nothing repaired or set aside, on the held-out rows that both were scored on.",
    text && el("p", prose(text)),
    table("Unflagged rows, which favour this model", kept),
    table("All rows, bad labels included", all),
    el("p.note.basis", prose(basis(model, heldOutOf(model)))),
    el("p.foot", el("a", { href: modelLink(model, "quality") }, "All figures")),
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
    el(
      "p.note.foot",
      !items.length ? "It ran no rounds on this table." : calm && "No direction stood out enough to act on.",
    ),
  );
}
