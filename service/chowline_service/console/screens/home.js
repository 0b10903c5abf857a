// The first screen: a place to drop a file, the jobs under way, and the models so far.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { link, modelLink, pageIn } from "../lib/links.js";
import { pager } from "../lib/parts.js";
import { count, when, whole } from "../lib/words.js";
import { dropZone } from "./drop-zone.js";

const PAGE = 10;

export async function homeScreen({ query, signal }) {
  const page = pageIn(query);
  const [models, jobs] = await Promise.all([
    get("models", { limit: PAGE, offset: (page - 1) * PAGE }),
    get("jobs", { limit: PAGE }),
  ]);
  const open = jobs.items.filter((job) => !job.finished_at);
  return el(
    "div.stack",
    el(
      "section.hero",
      el(
        "div",
        el("h1", "A good model from a table with bad rows"),
        el("p", "Chowline finds wrong labels, broken cells and planted rows, trains without them, and tells you why."),
      ),
      dropZone(signal),
    ),
    open.length > 0 && list("Training now", open.map(jobItem)),
    models.total > 0 && list("Models", models.items.map(modelItem)),
    pager(page, PAGE, models.total, (to) => link([], { page: to })),
  );
}

function list(title, items) {
  return el("section.stack.tight", el("h2", title), el("ul.card.listing", items.map((item) => el("li", item))));
}

function jobItem(job) {
  return el(
    "a",
    { href: link(["jobs", job.id]) },
    el("strong", job.spec.name ?? job.id),
    el("span", "predicts ", el("code", job.spec.target)),
    el("span", job.status),
    el("span.note", when(job.created_at)),
  );
}

function modelItem(model) {
  return el(
    "a",
    { href: modelLink(model) },
    el("strong", model.name, " ", el("span.badge", `v${model.version}`)),
    el("span", "predicts ", el("code", model.target)),
    el("span", `${whole(model.flagged)} of ${count(model.rows, "row")} flagged`),
    el("span.note", when(model.created_at)),
  );
}
