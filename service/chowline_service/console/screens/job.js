// A job's progress. When the job succeeds, its model takes this screen's place in the history.

import { get, send, Unreachable } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { link, modelLink, settingsLink } from "../lib/links.js";
import { SETTINGS } from "../lib/messages.js";
import { action, problem } from "../lib/parts.js";

const POLL_SECONDS = 0.5;
const RETRY_MILLISECONDS = 2000;

export async function jobScreen({ id, signal, refresh }) {
  const path = `jobs/${encodeURIComponent(id)}`;
  let job = await get(path);
  if (job.finished_at && job.spec.action) return batchEnding(job);
  if (job.finished_at && !job.model_id) return ending(job);

  const bar = el("progress", { "aria-label": job.spec.action ? doing(job.spec) : "Training" });
  const step = el("span", { role: "status" });
  const share = el("span.number");

  async function follow() {
    while (!job.finished_at && !signal.aborted) {
      bar.value = job.progress;
      share.textContent = `${Math.floor(100 * job.progress)}%`;
      const now = job.step ?? (job.status === "queued" ? "Waiting for a worker" : "Starting");
      if (step.textContent !== now) step.textContent = now;
      try {
        job = await get(path, { wait: POLL_SECONDS });
      } catch (error) {
        if (!(error instanceof Unreachable)) break;
        step.textContent = "The service does not answer. The job is safe; trying again.";
        await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
      }
    }
    if (signal.aborted) return;
    if (job.model_id) location.replace(link(["models", job.model_id]));
    else refresh();
  }

  const { name, target } = job.spec;
  const training = target === null ? `Auditing ${name ?? "a table"}` : `Training ${name ?? "a model"}`;
  follow();
  return el(
    "section.card.narrow",
    el("h1", job.spec.action ? doing(job.spec) : training),
    el(
      "p.note",
      Boolean(target) && ["Learning to predict ", el("code", target), ". "],
      "The job goes on if you leave this page.",
    ),
    bar,
    el("div.between", step, share),
    el("div.actions", el("button", { onclick: action(() => send("POST", `${path}/cancel`)) }, "Cancel")),
  );
}

const DOING = { predict: "Predicting", screen: "Screening", clean: "Cleaning" };
const doing = ({ action, name, version }) => `${DOING[action]} a table with ${name}@${version}`;

function batchEnding({ status, error, spec, screening, result_dataset_id: result }) {
  return el(
    "section.card.narrow",
    el("h1", `${doing(spec)}: ${status}`),
    problem(error),
    screening && el("p", screening.text),
    result && el("p.note", "The result is the dataset ", el("code", result), "."),
  );
}

async function ending({ id, status, error, spec }) {
  const earlier = spec.name && (await get("models", { name: spec.name, limit: 1 })).items[0];
  const settings = { href: settingsLink(id, spec) };
  return el(
    "section.card.narrow",
    el("h1", status === "failed" ? "Training failed" : "Training was cancelled"),
    problem(error, { settings: SETTINGS }),
    el(
      "div.actions",
      earlier && el("a.button.primary", { href: modelLink(earlier, "review") }, "Back to the review"),
      el(earlier ? "a.button" : "a.button.primary", settings, "Change the settings"),
    ),
  );
}
