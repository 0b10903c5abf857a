// Rules in words. The service writes the sentences, and those that one screen wants are asked for together.

import { send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { prose } from "../lib/words.js";
import { ACTIONS } from "./kinds.js";

let wanted = [];

/** What a rule says, whoever said it. */
export const contentOf = ({ status, by, ...content }) => content;

/** The same text for rules that say the same, in whichever order a file has their fields. */
export const gistOf = (rule) =>
  JSON.stringify({ ...rule, rule: rule.rule && contentOf(rule.rule), status: undefined, by: undefined }, inOrder);

const inOrder = (_, value) =>
  value?.constructor === Object
    ? Object.entries(value)
        .filter(([, each]) => each != null)
        .sort()
    : value;

/** It also refuses what is not a list of rules. */
export const sentencesOf = (rules) => send("POST", "rule-sentences", rules);

/** An element that comes to hold the sentence, or else the rule's own data. */
export function inWords(rule) {
  const holder = el("span", "…");
  if (wanted.push([rule, holder]) === 1) queueMicrotask(ask);
  const action = rule.action && ACTIONS.find(([value]) => value === rule.action)[1].toLowerCase();
  return el("p", holder, action && `. A row that breaks it ${action}`);
}

async function ask() {
  const batch = wanted;
  wanted = [];
  const sentences = await sentencesOf(batch.map(([rule]) => rule)).catch(() => null);
  batch.forEach(([rule, holder], at) =>
    fill(holder, sentences ? prose(sentences[at]) : el("code", JSON.stringify(contentOf(rule)))),
  );
}
