// A model's findings, and one decision for all the rows of one of them.

import { findingCard } from "../charts/finding.js";
import { el, fill } from "../lib/dom.js";
import { modelLink } from "../lib/links.js";
import { message } from "../lib/messages.js";
import { action } from "../lib/parts.js";
import { count } from "../lib/words.js";

const VERDICTS = {
  trust: ["Trust all", "kept as uploaded"],
  repair: ["Repair all", "to repair"],
  drop: ["Drop all", "dropped"],
};

/** `review` is null once the model's table has been deleted. */
export function findingList(findings, model, review) {
  function line(finding) {
    const badge = el("span");
    review?.watch(() => fill(badge, finding.decision && el("span.badge", VERDICTS[finding.decision.action][1])));
    return el(
      "li",
      el("a", { href: modelLink(model, "review", { finding: finding.id }) }, message(finding.text)),
      badge,
    );
  }
  const summary = el("summary", `Decide on many rows at once: ${count(findings.length, "finding")}`);
  return findings.length > 0 && el("details.card", summary, el("ul.findings-to-decide", findings.map(line)));
}

export function findingPanel(finding, plot, model, review) {
  function button(verdict) {
    const isMade = () => finding.decision?.action === verdict;
    const decisions = [{ finding: finding.id, action: verdict }];
    const toggle = () => review.decide(isMade() ? { withdraw: [finding.decision] } : { decisions });
    const control = el("button", { "data-verdict": verdict, onclick: action(toggle) }, VERDICTS[verdict][0]);
    review.watch(() => (control.ariaPressed = String(isMade())));
    return control;
  }
  const verdicts = Object.keys(VERDICTS).filter((verdict) => verdict !== "repair" || finding.repairable);
  const note = el("p.note", "Trusted rows are kept as uploaded. A decision on a single row overrules this one.");
  return findingCard(finding, plot, model, review && el("div.between", el("div.verdict", verdicts.map(button)), note));
}
