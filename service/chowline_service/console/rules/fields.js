// The controls of a rule's form. Each is `{ node, read }`; `read` gives the field's value, or undefined if it has none.

import { el } from "../lib/dom.js";
import { choice, field } from "../lib/parts.js";
import { cellText } from "../lib/words.js";
import { ACTIONS } from "./kinds.js";

const NUMBER = String.raw`-?(\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?`;
const IS_NUMBER = new RegExp(`^${NUMBER}$`);
const AS_NUMBER = { pattern: NUMBER, title: "A number such as 1250.5" };
const AS_END = {
  pattern: String.raw`${NUMBER}|\d{4}-\d\d-\d\d.*`,
  title: `${AS_NUMBER.title}, or a date such as 2024-01-31`,
};

/** Each takes a label, the value so far, and the names of the table's columns. */
export const CONTROLS = {
  column: (label, value, names) => single(label, column(value, names)),
  number: (label, value) => single(label, measure(value, AS_NUMBER)),
  factor: (label, value) => single(label, measure(value, { ...AS_NUMBER, required: true })),
  end: (label, value) => single(label, measure(value, AS_END)),
  action: (label, value) => {
    const node = choice({}, ACTIONS, value);
    return single(label, { node, read: () => node.value || undefined });
  },
  pair: (label, [first, second] = [], names) =>
    group(label, joined(column(first, names, "First column"), "and", column(second, names, "Second column"))),
  span: (label, ends = []) => {
    const [low, high] = ["From", "To"].map((name, at) =>
      measure(ends[at], { ...AS_NUMBER, required: true, "aria-label": name }),
    );
    return group(label, joined(low, "to", high));
  },
  columns: (label, chosen = [undefined, undefined], names) =>
    group(
      label,
      lines(chosen, (name) => column(name, names, "Column"), "Add a column"),
    ),
  values: (label, values = [undefined]) =>
    group(
      label,
      lines(values, (value) => text(value, "Value"), "Add a value"),
    ),
  spellings: (label, pairs) => {
    const line = ([written, meant] = []) => joined(text(written, "Written"), "means", text(meant, "Meant"));
    return mapping(label, pairs ? Object.entries(pairs) : [undefined], line, "Add a spelling");
  },
  byColumn: (label, pairs = {}, names) => {
    const line = ([name, value] = []) => joined(column(name, names, "Column"), "has", text(value, "Value"));
    return mapping(label, Object.entries(pairs), line, "Add one");
  },
};

const single = (label, { node, read }) => ({ node: field(label, node), read });
const group = (label, { node, read }) => ({ node: el("fieldset.whole", el("legend.label", label), node), read });

const joined = (left, word, right) => ({
  node: el("div.two", left.node, el("span.note", word), right.node),
  read: () => [left.read(), right.read()],
});

/** A rule may name a column that this version's table lacks, which then stays among the options. */
function column(chosen, names, label) {
  const all = chosen === undefined || names.includes(chosen) ? names : [chosen, ...names];
  const node = choice(
    { required: true, "aria-label": label },
    [["", "Choose"], ...all.map((name) => [name, name])],
    chosen,
  );
  return { node, read: () => node.value };
}

/** A text box, since a number box would drop the comma of `1850,50` without a word. */
function measure(value, attributes) {
  const node = el("input", { ...attributes, value });
  return { node, read: () => (IS_NUMBER.test(node.value) ? +node.value : node.value || undefined) };
}

/** An untouched value keeps its type. A typed one is a number only if nothing of it is lost, as `007` would be. */
function text(value, label) {
  const node = el("input", { required: true, "aria-label": label, value: cellText(value) });
  const before = node.value;
  const typed = () => (IS_NUMBER.test(node.value) && String(+node.value) === node.value ? +node.value : node.value);
  return { node, read: () => (node.value === before ? value : typed()) };
}

function lines(items, lineOf, addition) {
  const list = el("ul.stack.tight");
  const readers = new Map();

  function append(item) {
    const { node, read } = lineOf(item);
    const remove = () => {
      line.remove();
      add.focus();
    };
    const line = el("li.line", node, el("button.quiet", { type: "button", onclick: remove }, "Remove"));
    readers.set(line, read);
    return list.appendChild(line);
  }

  const onclick = () => append().querySelector("input, select").focus();
  const add = el("button.quiet", { type: "button", onclick }, addition);
  for (const item of items) append(item);
  return { node: [list, add], read: () => [...list.children].map((line) => readers.get(line)()) };
}

function mapping(label, pairs, lineOf, addition) {
  const { node, read } = lines(pairs, lineOf, addition);
  function readMapping() {
    const given = read();
    const made = Object.fromEntries(given);
    if (Object.keys(made).length < given.length) throw new Error(`“${label}” names the same thing twice.`);
    return given.length ? made : undefined;
  }
  return group(label, { node, read: readMapping });
}
