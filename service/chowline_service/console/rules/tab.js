// A name's stated rules, and those that one version found.

import { datasetOf, get, saveAs } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { action, card, confirmThen, modal, notify, problem } from "../lib/parts.js";
import { count, whole } from "../lib/words.js";
import { waitingBar } from "../review/retrain.js";
import { Review } from "../review/review.js";
import { Rulebook } from "./book.js";
import { asFile, rulesFileButton } from "./file.js";
import { ruleForm } from "./form.js";
import { contentOf, gistOf, inWords } from "./words.js";

const SHOWN = 100;
const WRITERS = ["train", "admin"];
const STATED = "They run in this order, before any detector, in this name's next version and every later one.";
const READ_ONLY = "Your key may read these, and decide on a finding's rule. To change them here needs the role train.";
const FOUND = {
  applied: ["Applied", "Found by this version, which repairs new rows by them."],
  offered: ["Offered", "Found by this version, but not sure. They change nothing unless you adopt them."],
};

export async function rulesTab({ model, signal }) {
  const status = await get(`models/${model.id}/review`);
  const [caller, dataset] = await Promise.all([get("caller"), datasetOf(model)]);
  const columns = (dataset ?? model).columns.map(({ name }) => name);
  const mayWrite = WRITERS.includes(caller.role);
  const review = new Review(model, status, [], [], signal);
  const book = new Rulebook(model, draw);
  const [stated, found, refusal] = [el("div"), el("div.stack"), el("div")];
  const add = el("button.primary", { onclick: () => edit("A new rule", []) }, "Add a rule");
  const saved = (change) => change.then(() => review.refresh());
  let shown = SHOWN;

  function edit(title, rules) {
    const save = (made) => saved(book.replace(rules, made)).then(close);
    const close = () => {
      dialog.close();
      keepFocus();
    };
    const dialog = modal(title, ruleForm(rules.length ? rules : [{}], columns, save, close));
  }

  async function bringIn(rules, file) {
    const [before, kept] = [book.withStatus("stated"), new Set(rules.map(gistOf))];
    const lost = before.filter((rule) => !kept.has(gistOf(rule)));
    const replace = async () => {
      await saved(book.replace(before, rules));
      notify(`Stated the ${count(rules.length, "rule")} of \`${file.name}\`.`);
    };
    if (!lost.length) return replace();
    const effect = [
      el("p", "The file replaces the stated rules. It lacks these:"),
      el("div.scroll", lost.map(inWords)),
    ];
    confirmThen(`Remove ${count(lost.length, "rule")}?`, effect, "Replace the rules", replace, "Cancel");
  }

  /** Its id lets it keep the focus when the list is drawn again. */
  const button = (rule, text, work, disabled) =>
    el("button.quiet", { id: `${text} ${gistOf(rule)}`, onclick: action(work), disabled }, text);

  const statedButtons = (rule, at, all) => [
    all.length > 1 && button(rule, "Up", () => saved(book.move(rule, -1)), at === 0),
    all.length > 1 && button(rule, "Down", () => saved(book.move(rule, 1)), at === all.length - 1),
    button(rule, "Edit", () => edit("Change the rule", [rule]), Boolean(rule.rule)),
    button(rule, "Remove", () => remove(rule)),
  ];
  const remove = (rule) =>
    confirmThen("Remove this rule?", inWords(rule), "Remove", () => saved(book.replace([rule], [])));
  const foundButtons = (rule) => [
    button(rule, "Adopt", () => saved(book.replace([], [contentOf(rule)]))),
    button(rule, "Reject", () => saved(book.replace([], [{ kind: "keep", rule: contentOf(rule) }]))),
  ];

  function list(rules, buttons) {
    const line = (rule, at) =>
      el(
        "li",
        el("div", inWords(rule), rule.by && el("p.note", "by ", el("code", rule.by))),
        mayWrite && el("div.actions", buttons(rule, at, rules)),
      );
    const showAll = () => {
      shown = Infinity;
      draw();
    };
    return [
      el("ul.rules", rules.slice(0, shown).map(line)),
      rules.length > shown && el("button.quiet", { onclick: showAll }, `Show all ${whole(rules.length)}`),
    ];
  }

  function draw() {
    const { id } = document.activeElement;
    const own = book.withStatus("stated");
    const none = book.damage ? problem(book.damage) : el("p.note", "Nobody has stated a rule yet.");
    fill(stated, own.length ? list(own, statedButtons) : none);
    fill(
      found,
      Object.entries(FOUND).map(([status, [title, note]]) => {
        const rules = book.withStatus(status);
        return rules.length > 0 && card(title, note, list(rules, foundButtons));
      }),
    );
    if (id) keepFocus(id);
  }

  /** The control that had the focus may be gone, or disabled. */
  function keepFocus(id) {
    for (const control of [document.getElementById(id), add])
      if (document.activeElement === document.body) control?.focus({ preventScroll: true });
  }

  const exportRules = () => saveAs(asFile(book.withStatus("stated")), `${model.name}-rules.json`);
  await book.load();
  review.watch(() => book.load().catch(({ message }) => notify(message)));
  return el(
    "div.stack",
    card(
      "Stated",
      STATED,
      stated,
      el(
        "div.actions",
        mayWrite && [add, rulesFileButton("Import a file", bringIn, refusal)],
        el("button", { onclick: exportRules }, "Export"),
      ),
      mayWrite ? refusal : el("p.note", READ_ONLY),
    ),
    found,
    dataset && waitingBar(model, review),
  );
}
