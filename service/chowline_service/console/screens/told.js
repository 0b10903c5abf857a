// What a model's job was told. A setting that was left at its default is not listed, unless it names a column.

import { el } from "../lib/dom.js";
import { modelLink } from "../lib/links.js";
import { LABELS, settingsOf } from "../lib/messages.js";
import { named, tableTitle } from "../lib/names.js";
import { card } from "../lib/parts.js";
import { whole } from "../lib/words.js";
import { OPTIONS } from "../setup/options.js";
import { roles } from "../setup/usage.js";

const COLUMNS = ["id_column", "time_column", "group_column", "weight_column"];
const SHOWN_NAMES = 12;

export function toldCard(model, dataset) {
  const { spec } = model;
  const code = (name) => el("code", name);
  const used = new Set([...model.columns.map(({ name }) => name), ...roles(spec)]);
  const leftOut = dataset?.columns.map(({ name }) => name).filter((name) => !used.has(name)) ?? spec.ignore;
  const lines = [
    ["Table", dataset ? code(tableTitle(dataset)) : "Deleted"],
    [LABELS.test_dataset_id, spec.test_dataset_id ? named(spec.test_dataset_id) : spec.target && "None"],
    [
      LABELS.rules,
      spec.rules.length ? el("a", { href: modelLink(model, "rules") }, `${whole(spec.rules.length)} stated`) : null,
    ],
    ...COLUMNS.map((name) => [LABELS[name], spec[name] === null ? "None" : code(spec[name])]),
    ["Left out", listed(leftOut.map(code)) ?? "None"],
    [LABELS.column_types, listed(Object.entries(spec.column_types).map(([name, type]) => [code(name), ` as ${type}`]))],
    [
      LABELS.class_weight,
      spec.class_weight === "balanced"
        ? "Every class alike"
        : listed(Object.entries(spec.class_weight ?? {}).map(([label, weight]) => [code(label), ` × ${weight}`])),
    ],
    ...Object.entries(OPTIONS).map(([name, options]) => [
      LABELS[name],
      options.slice(1).find(([value]) => value === spec[name])?.[1],
    ]),
    [LABELS.text_model, spec.text_model],
    [LABELS.noise_rate, spec.noise_rate],
    [LABELS.seed, spec.seed || null],
  ];
  return card(
    "What the model was told",
    null,
    el(
      "dl.told",
      lines.map(([label, value]) => value != null && el("div", el("dt.note", label), el("dd", value))),
    ),
    el(
      "div.actions",
      el("a.button", { href: modelLink(model, "review", { table: "another" }) }, "Retrain on another table"),
      dataset && el("a.button", { href: settingsOf(model).href }, "Change the settings"),
    ),
  );
}

function listed(items) {
  if (!items.length) return null;
  const joined = (some) => some.map((item, at) => [at > 0 && ", ", item]);
  const rest = items.slice(SHOWN_NAMES);
  return [
    joined(items.slice(0, SHOWN_NAMES)),
    rest.length > 0 && el("details", el("summary", `${whole(rest.length)} more`), joined(rest)),
  ];
}
