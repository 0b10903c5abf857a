// A job's progress. When the job succeeds, its model takes this screen's place in the history.

import { get, send, Unreachable } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { action } from "../lib/parts.js";
import { prose } from "../lib/words.js";

const POLL_SECONDS = 0.5;
const RETRY_MILLISECONDS = 2000;

export async function jobScreen({ id, signal, refresh }) {
  const path = `jobs/${encodeURIComponent(id)}`;
  let job = await get(path);
  if (job.finished_at && !job.model_id) return ending(job);

  const bar = el("progress", { "aria-label": "Training" });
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

  follow();
  return el(
    "section.card.narrow",
    el("h1", `Training ${job.spec.name ?? "a model"}`),
    el("p.note", "Learning to predict ", el("code", job.spec.target), ". The job goes on if you leave this page."),
    bar,
    el("div.between", step, share),
    el("div.actions", el("button", { onclick: action(() => send("POST", `${path}/cancel`)) }, "Cancel")),
  );
}

function ending(job) {
  return el(
    "section.card.narrow",
    el("h1", job.status === "failed" ? "Training failed" : "Training was cancelled"),
    job.error && el("p.problem", { role: "alert" }, prose(job.error)),
    el("div.actions", el("a.button.primary", { href: link(["datasets", job.spec.dataset_id]) }, "Change the settings")),
  );
}
