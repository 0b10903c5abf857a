// The first screen: a place to drop a file, the jobs under way or failed, and the models so far. It keeps itself fresh.

import { get, KeyNeeded, openJobs, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { link, modelLink, pageIn } from "../lib/links.js";
import { message } from "../lib/messages.js";
import { jobTitle } from "../lib/names.js";
import { action, damagedItems, pager, problem } from "../lib/parts.js";
import { count, when, whole } from "../lib/words.js";
import { dropZone } from "../setup/drop-zone.js";

const PAGE = 10;
const FAILED_JOBS = 5;
const POLL_MILLISECONDS = 1500;
const PATIENCE_MILLISECONDS = 10_000;

export async function homeScreen({ query, signal, refresh }) {
  const page = pageIn(query);
  const [trouble, training, failures, models] = [el("div"), el("div"), el("div"), el("div.stack")];
  const drawn = new Map();

  /** Drawing what has not changed would take away the focus and the selection. */
  async function redraw(part, state, draw) {
    const now = JSON.stringify(state);
    if (drawn.get(part) !== now) fill(part, await draw());
    drawn.set(part, now);
  }

  async function update() {
    const [open, failed, newest, stored] = await Promise.all([
      openJobs(),
      get("jobs", { status: "failed", limit: FAILED_JOBS }),
      get("jobs", { limit: 1 }),
      get("models", { limit: 0 }),
    ]);
    const dismiss = (job) => action(() => send("DELETE", `jobs/${job.id}`).then(update));
    const oldestFirst = open.items.toReversed();
    await redraw(
      training,
      open.items.map(state),
      () =>
        open.total > 0 &&
        list(open.items.some((job) => job.spec.action) ? "Under way" : "Training now", oldestFirst.map(jobItem)),
    );
    await redraw(
      failures,
      failed.items.map(state),
      () =>
        failed.total > 0 &&
        list(
          "Failed",
          failed.items.map((job) => failedItem(job, dismiss(job))),
        ),
    );
    await redraw(models, [stored.total, newest.items.map(({ model_id: id }) => id)], () => modelList(page));
  }

  async function poll() {
    if (signal.aborted) return;
    if (!document.hidden) {
      const patience = setTimeout(say, PATIENCE_MILLISECONDS, "The service does not answer.");
      const error = await update().catch((error) => error);
      clearTimeout(patience);
      if (error instanceof KeyNeeded && !signal.aborted) return refresh();
      say(error?.message);
    }
    setTimeout(poll, POLL_MILLISECONDS);
  }

  /** While there is trouble, nothing is known of the jobs that were under way. */
  function say(text) {
    training.hidden = Boolean(text);
    redraw(trouble, text, () => text && problem(`${text} This page keeps trying; its lists may be out of date.`));
  }

  await update();
  setTimeout(poll, POLL_MILLISECONDS);
  return el(
    "div.stack",
    trouble,
    el(
      "section.hero",
      el(
        "div",
        el("h1", "A good model from a table with bad rows"),
        el(
          "p",
          "Chowline finds wrong labels, broken cells and planted rows, repairs them or sets them aside, and tells you why. With nothing to predict, it audits the table.",
        ),
      ),
      dropZone(signal),
    ),
    training,
    failures,
    models,
  );
}

const purpose = ({ action, target }) =>
  el("span", action ? `${action}s a table` : target === null ? "an audit" : ["predicts ", el("code", target)]);
const state = (job) => [job.id, job.status];

function list(title, items) {
  return el(
    "section.stack.tight",
    { "aria-label": title },
    el("h2", title),
    el(
      "ul.card.listing",
      items.map((item) => el("li", item)),
    ),
  );
}

async function modelList(page) {
  const { items, total, damaged } = await get("models", { limit: PAGE, offset: (page - 1) * PAGE });
  return [
    items.length > 0 && list("Models", items.map(modelItem)),
    damagedItems("models", damaged),
    pager(page, PAGE, total, (to) => link([], { page: to })),
  ];
}

function jobItem(job) {
  return el(
    "a",
    { href: link(["jobs", job.id]) },
    el("strong", jobTitle(job)),
    purpose(job.spec),
    el("span", job.status),
    el("span.note", when(job.created_at)),
  );
}

function failedItem(job, onclick) {
  const why = el("p.note", message(job.error ?? ""));
  return [jobItem(job), el("div.failure", why, el("button.quiet", { onclick }, "Dismiss"))];
}

function modelItem(model) {
  return el(
    "a",
    { href: modelLink(model) },
    el(
      "strong",
      model.name,
      " ",
      el("span.badge", `v${model.version}`),
      model.gate?.passed === false && [" ", el("span.badge.caution", "did not pass the gate")],
    ),
    purpose(model),
    el("span", `${whole(model.flagged)} of ${count(model.rows, "row")} flagged`),
    el("span.note", when(model.created_at)),
  );
}
