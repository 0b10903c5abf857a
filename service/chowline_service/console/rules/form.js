// A form for one rule or a few, built from their fields.

import { el, fill } from "../lib/dom.js";
import { action, choice, field, problem } from "../lib/parts.js";
import { CONTROLS } from "./fields.js";
import { RULE_KINDS } from "./kinds.js";

const PLACE_IN_THE_REQUEST = /`(?:\w+\.)*\d+\.\w+(?:\.(\w+)[^`]*)?`(: )?/g;

/** `save(rules)` stores them, and its refusal is shown in the form. A rule with no kind has the form ask for one. */
export function ruleForm(rules, columns, save, cancel) {
  const parts = rules.map((rule) => (rule.kind ? fieldsOf(rule, columns) : anyKind(columns)));
  const refusal = el("div");

  async function submit() {
    fill(refusal);
    try {
      await save(parts.map(({ read }) => read()));
    } catch ({ message }) {
      const named = (_, name, colon) => (name ? `\`${name}\`${colon ?? ""}` : "");
      fill(refusal, problem(message.replace(PLACE_IN_THE_REQUEST, named)));
    }
  }

  return el(
    "form.stack.tight.rule-form",
    { onsubmit: action(submit), onkeydown: ({ key }) => key === "Escape" && cancel() },
    parts.map(({ node }) => node),
    refusal,
    el("div.actions", el("button.primary", "Save"), el("button", { type: "button", onclick: cancel }, "Cancel")),
  );
}

function fieldsOf(rule, columns) {
  const { note, fields } = RULE_KINDS[rule.kind];
  const controls = fields.map(([name, label, control]) => [name, CONTROLS[control](label, rule[name], columns)]);
  return {
    node: [
      el("p.note", note),
      el(
        "div.fields",
        controls.map(([, { node }]) => node),
      ),
    ],
    read: () => ({ kind: rule.kind, ...Object.fromEntries(controls.map(([name, { read }]) => [name, read()])) }),
  };
}

function anyKind(columns) {
  const holder = el("div.stack.tight");
  const kinds = Object.entries(RULE_KINDS).map(([kind, { title }]) => [kind, title]);
  const picker = choice({ onchange: draw }, kinds);
  let current;

  function draw() {
    current = fieldsOf({ kind: picker.value }, columns);
    fill(holder, current.node);
  }

  draw();
  return { node: [field("Kind of rule", picker), holder], read: () => current.read() };
}
