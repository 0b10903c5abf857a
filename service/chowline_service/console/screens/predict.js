// A prediction for one row, answered as it is typed, with the same request as a curl line.

import { bars } from "../charts/bars.js";
import { get, hasKey, send } from "../lib/api.js";
import { curlLine } from "../lib/curl.js";
import { el, fill } from "../lib/dom.js";
import { action, card, field, notify, warnings } from "../lib/parts.js";
import { cellText, figure, percent, prose, whole } from "../lib/words.js";

const SHOWN_FIELDS = 48;
const SHOWN_CLASSES = 6;
const TYPING_MILLISECONDS = 250;
const PLAIN_NUMBER = /^-?\d{1,15}(\.\d+)?$/;

export async function predictTab({ model }) {
  const samples = await trustedRows(model);
  const row = new Map(model.columns.map(({ name }) => [name, samples[0]?.[name] ?? null]));
  const path = `models/${model.name}@${model.version}/predict`;
  const answer = el("div.stack.tight", { id: "answer", "aria-live": "polite" });
  const line = el("pre", { id: "curl" });
  let latest, typing;

  async function predict() {
    const body = (latest = { rows: [Object.fromEntries(row)] });
    const shown = await send("POST", path, body).then(outcome, (error) => el("p.problem", prose(error.message)));
    if (body === latest) fill(answer, shown);
  }

  function showLine() {
    line.textContent = curlLine(new URL(path, location.href).href, { rows: [Object.fromEntries(row)] }, hasKey());
  }

  function input({ name, type }, at) {
    const oninput = ({ target: { value } }) => {
      row.set(name, type === "number" && PLAIN_NUMBER.test(value) ? Number(value) : value || null);
      showLine();
      clearTimeout(typing);
      typing = setTimeout(predict, TYPING_MILLISECONDS);
    };
    const levels = ["category", "boolean"].includes(type) ? new Set(samples.map((cells) => cellText(cells[name]))) : [];
    return el(
      "div",
      field(name, el("input", { value: cellText(row.get(name)), placeholder: "missing", list: `levels-${at}`, oninput })),
      el("datalist", { id: `levels-${at}` }, [...levels].map((value) => el("option", { value }))),
    );
  }

  async function copy() {
    getSelection().selectAllChildren(line);
    if (!navigator.clipboard) return notify("The line is selected; copy it with your keyboard."); // as over plain HTTP
    await navigator.clipboard.writeText(line.textContent);
    notify("Copied.");
  }

  const fields = el("div.fields", model.columns.slice(0, SHOWN_FIELDS).map(input));
  const showAll = ({ target }) => {
    fill(fields, model.columns.map(input)).querySelectorAll("input")[SHOWN_FIELDS].focus();
    target.remove();
  };
  showLine();
  await predict();
  return el(
    "div.trial",
    card(["Predicted ", el("code", model.target)], null, answer),
    card(
      "Try a row",
      samples.length ? "It starts as a trusted row of your table. Change any cell." : "Fill in the cells that you know.",
      fields,
      model.columns.length > SHOWN_FIELDS && el("button", { onclick: showAll }, `Show all ${whole(model.columns.length)} columns`),
    ),
    card("The same from a shell", null, line, el("div.actions", el("button", { onclick: action(copy) }, "Copy"))),
  );
}

/** A model outlives its dataset, and then there are no cells to start from. */
async function trustedRows(model) {
  const limit = model.columns.length > SHOWN_FIELDS ? 1 : 50;
  const offset = Math.floor((model.rows - model.flagged) / 2); // typical rows: neither doubtful nor vouched for
  const page = await get(`models/${model.id}/rows`, { flagged: false, cells: true, limit, offset }).catch(() => null);
  return page?.items.map((item) => item.cells) ?? [];
}

function outcome({ predictions: [prediction], classes, probabilities, warnings: messages }) {
  const chances = (classes ?? []).map((label, at) => ({
    label: cellText(label),
    value: probabilities[0][at],
    text: percent(probabilities[0][at]),
    kind: label === prediction ? null : "plain",
  }));
  return [
    el("p.headline", el("strong", classes ? cellText(prediction) : figure(prediction, 6))),
    classes && bars(chances.sort((a, b) => b.value - a.value).slice(0, SHOWN_CLASSES), 1),
    warnings(messages),
  ];
}
