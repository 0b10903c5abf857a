// A control for each setting of a job. A control's first option is the service's default.

import { upload } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { LABELS } from "../lib/messages.js";
import { action, choice, field, notify, warnings } from "../lib/parts.js";
import { tableName } from "../lib/words.js";
import { OPTIONS } from "./options.js";
import { rulesSetting } from "./rules.js";
import { doubtAboutTarget, typeOf } from "./usage.js";

const NONE = [null, "None"];

/** An audit fits nothing, so these are hidden, and are not sent. */
export const FOR_FITTING = ["test_dataset_id", "class_weight", "task", "hypothesis", "loss", "text_model"];

export function mainSettings(dataset, draft) {
  const name = el("input", {
    value: draft.spec.name,
    maxlength: 100,
    pattern: "[A-Za-z0-9][\\w.\\-]*",
    oninput: () => draft.set({ name: name.value || null }),
  });
  const targets = [[null, "None: only audit the table"], ...columns(dataset)];
  const retarget = (target) => draft.set({ target, class_weight: null, positive_class: null }); // its classes are others
  const doubt = el("div", { role: "status" });
  draft.watch(() => fill(doubt, warnings([doubtAboutTarget(dataset, draft.spec)].filter(Boolean))));
  return [
    field(LABELS.target, select(targets, draft.spec.target, retarget)),
    doubt,
    setting(draft, "id_column", [NONE, ...columns(dataset)], "Shown beside bad rows, and not learned from."),
    field(LABELS.name, name, "No spaces or accents. A name in use gets a new version."),
    listed(
      draft,
      "threat",
      "Choose an adversary if someone may have planted rows: a group that contradicts the rest is then set aside, not kept.",
    ),
    listed(
      draft,
      "labels",
      "Choose a judgement if each row has one right answer: a label that the other rows contradict is then corrected.",
    ),
    rulesSetting(draft),
  ];
}

export function moreSettings(dataset, draft, tables, textModels, signal) {
  const group = (title, ...fields) => el("fieldset", el("legend", title), el("div.fields.wide", fields));
  const forFitting = (part) => {
    draft.watch(() => (part.hidden = draft.spec.target === null));
    return part;
  };
  return [
    group(
      "Testing",
      forFitting(testTable(dataset, draft, tables, signal)),
      typedColumn(dataset, draft, "time_column", ["date", "number"], "Later rows are held out."),
      setting(draft, "group_column", [NONE, ...columns(dataset)], "Rows that share a value are held out together."),
    ),
    group(
      "Weights",
      typedColumn(dataset, draft, "weight_column", ["number"], "How much each row counts."),
      forFitting(classWeights(dataset, draft)),
    ),
    group(
      "Model",
      ["task", "hypothesis", "loss"].map((name) => forFitting(listed(draft, name))),
      forFitting(textModel(draft, textModels)),
      listed(draft, "filter"),
      numberSetting(draft, "noise_rate", null, "any", "Under 0.5. No more rows than this are flagged."),
      numberSetting(draft, "seed", 0, 1, "The same table, settings and seed give the same model."),
    ),
    group("Cells that can be read two ways", listed(draft, "decimal"), listed(draft, "day_first")),
  ];
}

const columns = (dataset) => dataset.columns.map(({ name }) => [name, name]);

/** The options follow corrected types. The chosen column stays among them, since the job will be sent with it. */
function typedColumn(dataset, draft, name, types, hint) {
  const holder = el("div");
  const suits = (column) => types.includes(typeOf(column, draft.spec)) || column.name === draft.spec[name];
  let drawnFor;
  draft.watch(() => {
    if (drawnFor === (drawnFor = draft.spec.column_types)) return;
    fill(holder, setting(draft, name, [NONE, ...columns({ columns: dataset.columns.filter(suits) })], hint));
  });
  return holder;
}

/** The options' values are any JSON data, and come back as they are. */
function select(options, chosen, choose) {
  const onchange = ({ target }) => choose(options[target.selectedIndex][0]);
  return choice({ onchange }, options, chosen);
}

function setting(draft, name, options, hint) {
  return field(
    LABELS[name],
    select(options, draft.spec[name], (value) => draft.set({ [name]: value })),
    hint,
  );
}

const listed = (draft, name, hint) => setting(draft, name, OPTIONS[name], hint);

/** An empty box stands for `unset`, the service's default. */
function numberSetting(draft, name, unset, step, hint) {
  const oninput = ({ target }) => draft.set({ [name]: target.value ? target.valueAsNumber : unset });
  const attributes = { type: "number", min: 0, step, value: draft.spec[name], placeholder: unset, oninput };
  return field(LABELS[name], el("input", attributes), hint);
}

/** An earlier job's choice stays among the options, even if the service no longer offers it. */
function textModel(draft, offered) {
  const names = [...new Set([...offered, draft.spec.text_model].filter(Boolean))];
  const options = [[null, "None: count the words"], ...names.map((name) => [name, name])];
  const hint = offered.length ? "Reads text for its meaning too, which takes longer." : "This service offers none.";
  return setting(draft, "text_model", options, hint);
}

function testTable(dataset, draft, tables, signal) {
  const names = new Set(dataset.columns.map(({ name }) => name));
  const alike = tables.filter(({ id, columns }) => id !== dataset.id && columns.some(({ name }) => names.has(name)));
  const options = [[null, "As before, or none"], ...alike.map((table) => [table.id, tableName(table)])];
  const chosen = draft.spec.test_dataset_id;
  if (chosen && !options.some(([id]) => id === chosen)) options.push([chosen, "The one that was chosen before"]);
  const holder = el("div");
  const draw = () =>
    fill(
      holder,
      setting(draft, "test_dataset_id", options, "Checked rows, never learned from. A worse version does not serve."),
    );
  const add = async () => {
    const [file] = input.files;
    input.value = "";
    notify(`Uploading \`${file.name}\`.`);
    const table = await upload(file, {}, () => {}, signal);
    options.push([table.id, tableName(table)]);
    draft.set({ test_dataset_id: table.id });
    draw();
    notify(`\`${file.name}\` is the test table.`);
  };
  const input = el("input.unseen", { type: "file", onchange: action(add) });
  draw();
  return el("div", holder, el("label.button.quiet", input, "Upload a test table"));
}

function classWeights(dataset, draft) {
  const holder = el("div.stack.tight");
  const isMap = () => draft.spec.class_weight?.constructor === Object;
  const change = (weights) => {
    draft.set({ class_weight: weights === "each" ? {} : weights });
    fill(lines, isMap() && weightLines(dataset, draft));
  };
  const lines = el("div.stack.tight");
  let drawnFor;
  draft.watch(() => {
    if (drawnFor === (drawnFor = draft.spec.target)) return;
    const options = [
      [null, "Every row alike"],
      ["balanced", "Every class alike"],
      ["each", "A weight for each class"],
    ];
    const chosen = isMap() ? "each" : draft.spec.class_weight;
    fill(
      holder,
      field(LABELS.class_weight, select(options, chosen, change)),
      fill(lines, isMap() && weightLines(dataset, draft)),
    );
  });
  return holder;
}

/** The target's example values start the list, and any other class can be typed in. */
function weightLines(dataset, draft) {
  const list = el("div.stack.tight", {
    oninput: () => {
      const pairs = [...list.children].map(({ children: [label, weight] }) => [label.value, weight.valueAsNumber]);
      draft.set({ class_weight: Object.fromEntries(pairs.filter(([label, weight]) => label && weight >= 0)) });
    },
  });
  const line = (label, weight = 1) =>
    el(
      "div.weight",
      el("input", { value: label, "aria-label": "Class" }),
      el("input", { type: "number", min: 0, step: "any", value: weight, "aria-label": "Weight" }),
    );
  const given = new Map(Object.entries(draft.spec.class_weight));
  const examples = dataset.columns.find(({ name }) => name === draft.spec.target)?.examples ?? [];
  fill(
    list,
    [...new Set([...examples, ...given.keys()])].map((label) => line(label, given.get(label))),
  );
  return [list, el("button.quiet", { type: "button", onclick: () => list.append(line("")) }, "Add a class")];
}
