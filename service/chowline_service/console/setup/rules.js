// A file of rules for a job, shown in words.

import { el, fill } from "../lib/dom.js";
import { LABELS } from "../lib/messages.js";
import { rulesFileButton } from "../rules/file.js";
import { inWords } from "../rules/words.js";

export function rulesSetting(draft) {
  const [list, refusal] = [el("div.scroll.rule"), el("div")];
  const use = (rules) => {
    if (!rules.length) throw new Error("It has no stated rules.");
    draft.set({ rules });
  };
  const choose = rulesFileButton("Choose a rules file", use, refusal);
  const clear = () => {
    draft.set({ rules: [] });
    choose.firstChild.focus();
  };
  const remove = el("button.quiet", { type: "button", onclick: clear }, "Remove");
  let drawnFor;
  draft.watch(() => {
    if (drawnFor === (drawnFor = draft.spec.rules)) return;
    remove.hidden = !draft.spec.rules.length;
    fill(list, draft.spec.rules.map(inWords));
  });
  return el(
    "div.stack.tight",
    { role: "group", "aria-label": LABELS.rules },
    el("div.field", el("span.label", LABELS.rules), el("div.actions", choose, remove)),
    list,
    refusal,
    el("span.note", "What you know of the cells, as a model's Rules tab exports it. They are added to the name's own."),
  );
}
