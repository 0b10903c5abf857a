// The frame around a model's tabs.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { modelLink } from "../lib/links.js";
import { message } from "../lib/messages.js";
import { count, prose } from "../lib/words.js";
import { reviewTab } from "../review/tab.js";
import { rulesTab } from "../rules/tab.js";
import { downloadsTab } from "./downloads.js";
import { historyTab } from "./history.js";
import { overviewTab } from "./overview.js";
import { predictTab } from "./predict.js";
import { qualityTab } from "./quality.js";
import { screeningTab } from "./screening.js";
import { versionsTab } from "./versions.js";

const TABS = new Map([
  ["", ["Result", overviewTab]],
  ["review", ["Review", reviewTab]],
  ["rules", ["Rules", rulesTab]],
  ["quality", ["Quality", qualityTab]],
  ["predict", ["Predict", predictTab]],
  ["screen", ["Screen", screeningTab]],
  ["versions", ["Versions", versionsTab]],
  ["history", ["History", historyTab]],
  ["downloads", ["Files", downloadsTab]],
]);
const NEED_A_TARGET = ["quality", "predict"];

export async function modelScreen({ id, tab, ...visit }) {
  const model = await get(`models/${encodeURIComponent(id)}`);
  const serving = await get(`models/${model.id}/pin`).catch((error) => {
    if (error.status !== 409) throw error;
    return {}; // no version can serve, and the page must open so that one can be pinned
  });
  const offered = [...TABS].filter(([name]) => model.target !== null || !NEED_A_TARGET.includes(name));
  const current = offered.some(([name]) => name === tab) ? tab : "";
  const columns = count(model.columns.length, "column");
  const tabs = offered.map(([name, [title]]) =>
    el(
      "a",
      { id: `tab-${name}`, href: modelLink(model, name), "aria-current": name === current ? "page" : null },
      title,
    ),
  );
  return el(
    "div.stack",
    el(
      "header.title",
      el(
        "div.actions",
        el("h1", model.name),
        el("span.badge", `version ${model.version}`),
        servingBadge(model, serving, current),
      ),
      model.target === null
        ? el("p.note", `An audit of ${columns}, with nothing to predict`)
        : el("p.note", "Predicts ", el("code", model.target), ` from ${columns}`),
      el("nav.tabs", { "aria-label": "Model" }, tabs),
    ),
    model.caution && el("p.warnings", el("span", prose(model.caution))),
    current !== "versions" && model.gate?.passed === false && serving.model_id !== model.id && heldBack(model),
    await TABS.get(current)[1]({ model, serving, ...visit }),
  );
}

function servingBadge(model, { model_id: id, version, pinned }, tab) {
  if (!id) return el("a.badge.bad", { href: modelLink(model, "versions") }, "no version is serving");
  if (id === model.id) return el("span.badge.good", pinned ? "serving, pinned" : "serving");
  return el("a.badge", { href: modelLink({ id }, tab) }, `version ${version} is serving`);
}

function heldBack(model) {
  const onward = el("a", { href: modelLink(model, "versions") }, "Compare the versions, or serve it anyway");
  return el(
    "p.warnings",
    el("span", el("strong", "This version is held back. "), message(model.gate.reason), " ", onward),
  );
}
