// A table's columns, to leave some out or correct their types.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { card, choice } from "../lib/parts.js";
import { count, percent, prose, whole } from "../lib/words.js";
import { isLearnedFrom, ROLES, roles, typeOf } from "./usage.js";

const SHOWN = 60;
const TYPES = ["number", "category", "boolean", "date", "text", "vector"];

export function columnPicker(dataset, draft) {
  const { spec } = draft;
  const body = el("tbody");
  const rest = el("p.note");
  const search = el("input", {
    type: "search",
    placeholder: "Find a column",
    "aria-label": "Find a column",
    oninput: draw,
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(), // or it would send the form
  });

  function line(column) {
    const { name, type, missing, isId, isEmpty } = column;
    const role = Object.keys(ROLES).find((setting) => spec[setting] === name);
    const types = (column.type === "vector" ? ["vector"] : TYPES).map((each) => [each, each]);
    const remark = el(
      "p.note",
      { role: "status" },
      !role && (isEmpty ? "Has no values." : isId && "Looks like an id."),
    );
    const use = el("input", {
      type: "checkbox",
      checked: isLearnedFrom(column, spec),
      disabled: isEmpty,
      "aria-label": `Use ${name}`,
      onchange: save,
    });
    const readAs = choice({ "aria-label": `Type of ${name}`, onchange: retype }, types, typeOf(column, spec));

    function save() {
      const others = Object.entries(spec.column_types).filter(([other]) => other !== name);
      const stated = readAs.value !== type || (isId && use.checked) ? [[name, readAs.value]] : [];
      const left = role || isEmpty || use.checked ? [] : [name];
      draft.set({
        ignore: [...spec.ignore.filter((other) => other !== name), ...left],
        column_types: Object.fromEntries([...others, ...stated]),
      });
    }

    async function retype() {
      const wanted = readAs.value;
      const checking =
        wanted === type
          ? { readable: true, text: "" }
          : get(`datasets/${dataset.id}/type-check`, { column: name, type: wanted });
      readAs.setCustomValidity("This type is being checked.");
      const { readable, text } = await Promise.resolve(checking).catch((error) => ({
        readable: false,
        text: error.message,
      }));
      if (readAs.value !== wanted) return;
      readAs.setCustomValidity("");
      if (!readable) readAs.value = type;
      fill(remark, text && prose(text)).classList.toggle("refused", !readable);
      save();
    }

    const examples = column.examples.map((value) => el("bdi", value));
    return el(
      "tr",
      el("td", role ? el("span.badge.good", ROLES[role]) : use),
      el("th", { scope: "row" }, el("bdi", name), el("p.examples.note", examples), remark),
      el("td", readAs),
      el("td.number", { title: count(missing, "cell") }, missing ? percent(missing / dataset.rows) : "–"),
    );
  }

  function draw() {
    const found = dataset.columns.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase()));
    fill(body, found.slice(0, SHOWN).map(line));
    fill(rest, found.length > SHOWN && `And ${whole(found.length - SHOWN)} more. Search to find them.`);
  }

  let drawnFor;
  draft.watch(() => drawnFor !== (drawnFor = JSON.stringify([roles(spec), spec.time_column])) && draw());
  const advice = el("span");
  draft.watch(() =>
    fill(
      advice,
      `Leave out any that ${spec.target === null ? "need no audit" : "will not be known when you predict"}.`,
    ),
  );
  const head = el("tr", el("th", "Use"), el("th", "Column"), el("th", "Read as"), el("th.number", "Missing"));
  return card(
    "Columns",
    advice,
    dataset.columns.length > SHOWN && search,
    el("table.columns", el("thead", head), body),
    rest,
  );
}
