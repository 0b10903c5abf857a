// A prediction for one row, answered as it is typed, with the same request as a curl line.

import { bars } from "../charts/bars.js";
import { contributions } from "../charts/contributions.js";
import { get, hasKey, send } from "../lib/api.js";
import { curlLine } from "../lib/curl.js";
import { el, fill } from "../lib/dom.js";
import { action, card, field, notify, problem, warnings } from "../lib/parts.js";
import { cellText, figuresBetween, percent, prose, whole } from "../lib/words.js";
import { rule } from "./threshold.js";

const SHOWN_FIELDS = 48;
const SHOWN_CLASSES = 6;
const DIGITS = 6;
const COVERAGE = 0.9;
const TYPING_MILLISECONDS = 250;
const PLAIN_NUMBER = /^-?\d{1,15}(\.\d+)?$/;
const POINT_OR_THOUSANDS = /^-?\d{1,3}\.\d{3}$/;

export async function predictTab({ model }) {
  const samples = await unflaggedRows(model);
  const row = new Map(model.columns.map(({ name }) => [name, samples[0]?.[name] ?? null]));
  const plain = `models/${model.name}@${model.version}/predict`;
  const paths = [`${plain}?explain=true&interval=${COVERAGE}`, `${plain}?explain=true`, plain];
  let path = paths[0];
  const why = el("div", { id: "why" });
  const answer = el("div.stack.tight", { id: "answer", "aria-live": "polite" });
  const line = el("pre", { id: "curl" });
  let latest, typing;

  async function predict() {
    const body = (latest = { rows: [Object.fromEntries(row)] });
    const result = await ask(body).catch((error) => error);
    if (body !== latest) return;
    fill(answer, result instanceof Error ? problem(ofThisRow(result.message)) : outcome(result, model));
    fill(why, result.contributions && contributions(result, body.rows[0]));
    showLine();
  }

  /** A model that refuses to give an interval, or an explanation, still predicts. */
  async function ask(body, tried = path) {
    try {
      const result = await send("POST", tried, body);
      path = tried;
      return result;
    } catch (error) {
      if (error.status !== 422 || tried === plain) throw error;
      return ask(body, paths[paths.indexOf(tried) + 1]);
    }
  }

  function showLine() {
    line.textContent = curlLine(new URL(path, location.href).href, { rows: [Object.fromEntries(row)] }, hasKey());
  }

  function input({ name, type }, at) {
    const oninput = ({ target: { value } }) => {
      row.set(name, type === "number" ? meant(value, samples[0]?.[name]) : value || null);
      showLine();
      clearTimeout(typing);
      typing = setTimeout(predict, TYPING_MILLISECONDS);
    };
    const levels = ["category", "boolean"].includes(type) ? new Set(samples.map((cells) => cellText(cells[name]))) : [];
    return el(
      "div",
      field(
        name,
        el("input", { value: cellText(row.get(name)), placeholder: "missing", list: `levels-${at}`, oninput }),
      ),
      el(
        "datalist",
        { id: `levels-${at}` },
        [...levels].map((value) => el("option", { value })),
      ),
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
  await predict();
  return el(
    "div.prediction",
    el(
      "div.outcome",
      card(
        ["Predicted ", el("code", model.target)],
        model.threshold != null && prose(`It has a threshold, and predicts ${rule(model)}.`),
        answer,
      ),
      why,
    ),
    card(
      "Try a row",
      samples.length
        ? "It starts as a typical row of your table. Change any cell."
        : "Fill in the cells that you know.",
      fields,
      model.columns.length > SHOWN_FIELDS &&
        el("button", { onclick: showAll }, `Show all ${whole(model.columns.length)} columns`),
    ),
    card("The same from a shell", null, line, el("div.actions", el("button", { onclick: action(copy) }, "Copy"))),
  );
}

const ofThisRow = (text) => text.replace(/^Row 0, column /, "Column ").replace(/^Row 0: /, "");

/** The service reads text in the table's own notation. A number that was shown with a decimal point keeps it. */
function meant(typed, shown) {
  const hadPoint = typeof shown === "number" && !Number.isInteger(shown);
  return PLAIN_NUMBER.test(typed) && (hadPoint || !POINT_OR_THOUSANDS.test(typed)) ? Number(typed) : typed || null;
}

/** A model outlives its dataset, and then there are no cells to start from. */
async function unflaggedRows(model) {
  const limit = model.columns.length > SHOWN_FIELDS ? 1 : 50;
  const offset = Math.floor((model.rows - model.flagged) / 2); // typical rows: neither doubtful nor vouched for
  const page = await get(`models/${model.id}/rows`, { flagged: false, cells: true, limit, offset }).catch(() => null);
  return page?.items.map((item) => item.cells) ?? [];
}

function outcome({ predictions: [prediction], classes, probabilities, intervals, sets, warnings: messages }, model) {
  const classBars = (classes ?? []).map((label, at) => ({
    label: cellText(label),
    value: probabilities[0][at],
    text: percent(probabilities[0][at]),
    kind: label === prediction ? null : "plain",
  }));
  const [low, high] = intervals?.[0] ?? [prediction, prediction];
  const written = classes ? cellText : figuresBetween(low, high, DIGITS);
  return [
    el("p.headline", el("strong", written(prediction))),
    warnings(messages.map(ofThisRow)),
    intervals && el("p.note", `${100 * COVERAGE}% interval: ${written(low)} to ${written(high)}`),
    sets &&
      el(
        "p.note",
        `${100 * COVERAGE}% set of labels${model.threshold == null ? "" : ", whatever the threshold"}: `,
        sets[0].length ? sets[0].map((label) => [el("code", cellText(label)), " "]) : "none is likely enough",
      ),
    classes && bars(classBars.sort((a, b) => b.value - a.value).slice(0, SHOWN_CLASSES), 1),
  ];
}
