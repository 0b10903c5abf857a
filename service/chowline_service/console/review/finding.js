// A model's findings, and one decision for all the rows of one of them.

import { findingCard } from "../charts/finding.js";
import { el, fill } from "../lib/dom.js";
import { modelLink } from "../lib/links.js";
import { message } from "../lib/messages.js";
import { action } from "../lib/parts.js";
import { count } from "../lib/words.js";
import { ruleForm } from "../rules/form.js";
import { inWords } from "../rules/words.js";

// A button's text, and the badge that it leads to.
const ON_ROWS = {
  trust: ["Trust these rows", "kept as uploaded"],
  repair: ["Repair these rows", "to repair"],
  drop: ["Drop these rows", "dropped"],
};
const ON_RULE = { repair: ["Accept the rule", "rule accepted"], trust: ["Reject the rule", "rule rejected"] };

const wordsFor = (finding, verdict) => (finding.rules.length > 0 && ON_RULE[verdict]) || ON_ROWS[verdict];

/** `review` is null once the model's table has been deleted. */
export function findingList(findings, model, review) {
  function line(finding) {
    const badge = el("span");
    review?.watch(() =>
      fill(badge, finding.decision && el("span.badge", wordsFor(finding, finding.decision.action)[1])),
    );
    return el(
      "li",
      el("a", { href: modelLink(model, "review", { finding: finding.id }) }, message(finding.text)),
      badge,
    );
  }
  const summary = el("summary", `Decide on many rows at once: ${count(findings.length, "finding")}`);
  return findings.length > 0 && el("details.card", summary, el("ul.findings-to-decide", findings.map(line)));
}

export function findingPanel(finding, plot, model, dataset, review, book) {
  const verdicts = finding.rules.length ? ["drop"] : ["trust", ...(finding.repairable ? ["repair"] : []), "drop"];
  const onRows = review && [
    el(
      "div.verdict",
      verdicts.map((verdict) => verdictButton(finding, verdict, review)),
    ),
    el(
      "p.note",
      "That holds on these rows only, not on others in later tables. A decision on a single row overrules it.",
    ),
  ];
  return findingCard(finding, plot, model, findingRule(finding, model, dataset, review, book), onRows);
}

/** The finding's rule, if it has one: to accept, to accept with other limits or values, or to reject. */
export function findingRule(finding, model, dataset, review, book) {
  if (!finding.rules.length) return null;
  const [sentences, status, controls] = [el("div"), el("p.note", { role: "status" }), el("div")];
  const box = el(
    "div.rule.stack.tight",
    { role: "group", "aria-label": "Rule" },
    el("div", status, sentences),
    controls,
  );
  const rules = () => finding.decision?.rules ?? finding.rules;
  const listed = !finding.decision && finding.rules.map((rule) => book.wordOn(rule)).find(Boolean);
  let drawnFor;

  function draw() {
    fill(status, standing(finding.decision ?? (listed && asDecision(listed))));
    if (drawnFor !== (drawnFor = JSON.stringify(rules()))) fill(sentences, rules().map(inWords));
  }

  if (review) review.watch(draw);
  else draw();
  if (listed) fill(controls, el("a", { href: modelLink(model, "rules") }, "Change it in Rules"));
  else if (review) ruleButtons(controls, finding, rules, dataset, review);
  return box;
}

const asDecision = ({ rule, by }) => ({ action: rule ? "trust" : "repair", by });

function standing(decision) {
  const by = decision?.by && [" by ", el("code", decision.by)];
  if (decision?.action === "trust") return ["Rule rejected", by, ". Such cells stay as they are, in later tables too."];
  if (decision?.action === "repair")
    return [decision.rules ? "Rule changed and stated" : "Rule stated", by, ", for later tables too."];
  return "Its rule. Accepting or rejecting it holds for later tables too.";
}

function ruleButtons(holder, finding, rules, dataset, review) {
  const [accept, reject] = Object.keys(ON_RULE).map((verdict) => verdictButton(finding, verdict, review));
  const change = el("button", { onclick: edit }, "Change it");
  const buttons = el("div.verdict", accept, change, reject);

  function edit() {
    const withdraw = finding.decision ? [finding.decision] : []; // so that a colleague's newer decision is not replaced
    const save = (changed) =>
      review.decide({ withdraw, decisions: [{ finding: finding.id, action: "repair", rules: changed }] }).then(close);
    const columns = dataset.columns.map(({ name }) => name);
    fill(holder, ruleForm(rules(), columns, save, close));
    (holder.querySelector("input") ?? holder.querySelector("select")).focus();
  }

  function close() {
    fill(holder, buttons);
    change.focus();
  }

  fill(holder, buttons);
}

function verdictButton(finding, verdict, review) {
  const isMade = () => finding.decision?.action === verdict;
  const decisions = [{ finding: finding.id, action: verdict }];
  const toggle = () => review.decide(isMade() ? { withdraw: [finding.decision] } : { decisions });
  const control = el("button", { "data-verdict": verdict, onclick: action(toggle) }, wordsFor(finding, verdict)[0]);
  review.watch(() => (control.ariaPressed = String(isMade())));
  return control;
}
