// The decisions on the rows in view and on the findings. Only what the service has stored is shown, whoever decided it.

import { get, send } from "../lib/api.js";

const POLL_MILLISECONDS = 2000;

export class Review {
  #path;
  #items;
  #findings;
  #watchers = [];
  #last = Promise.resolve();

  /** `status` is what `GET review` gave before the rows were fetched. */
  constructor(model, status, items, findings, signal) {
    this.#path = `models/${model.id}`;
    this.#items = new Map(items.map((item) => [item.row, item]));
    this.#findings = new Map(findings.map((finding) => [finding.id, finding]));
    this.status = status;
    const poll = async () => {
      if (signal.aborted) return;
      if (!document.hidden) await this.refresh().catch(() => {}); // the next poll tries again
      setTimeout(poll, POLL_MILLISECONDS);
    };
    setTimeout(poll, POLL_MILLISECONDS);
  }

  /** Calls `watcher` now, and after each change. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  /** `change` is the body of `PATCH decisions`. */
  decide(change) {
    return this.#inTurn(async () => {
      await send("PATCH", `${this.#path}/decisions`, change).catch(async (error) => {
        if (error.status === 409) await this.#catchUp(); // to show what someone else has decided
        throw error;
      });
      await this.#catchUp();
    });
  }

  refresh() {
    return this.#inTurn(() => this.#catchUp());
  }

  saved() {
    return this.#last;
  }

  /** Calls go one at a time, so that they arrive in the order in which they were made. */
  #inTurn(call) {
    const result = this.#last.then(call);
    this.#last = result.catch(() => {});
    return result;
  }

  async #catchUp() {
    const status = await get(`${this.#path}/review`);
    if (status.revision === this.status.revision) return;
    const rows = this.#items.size ? (await get(`${this.#path}/rows`, { row: [...this.#items.keys()] })).items : [];
    const findings = this.#findings.size ? await findingsOf(this.#path) : [];
    for (const { row, decision, corrections, finding_decisions } of rows)
      Object.assign(this.#items.get(row), { decision, corrections, finding_decisions });
    for (const { id, decision } of findings) this.#findings.get(id).decision = decision;
    this.status = status;
    for (const watcher of this.#watchers) watcher();
  }
}

/** The verdict that a row has from its findings, if it has none of its own. Leaving it out beats the others. */
export function inheritedVerdict({ decision, finding_decisions: decisions }) {
  if (decision && decision.action !== "correct") return undefined;
  return ["drop", "repair", "trust"].find((verdict) => decisions.some(({ action }) => action === verdict));
}

/** Null for a version that is older than findings. */
export async function findingsOf(path) {
  try {
    return (await get(`${path}/findings`, { limit: 10_000 })).items;
  } catch (error) {
    if (error.status !== 409) throw error;
    return null;
  }
}
