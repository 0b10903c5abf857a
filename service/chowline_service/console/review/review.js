// The decisions on the rows and the finding in view. Only what the service has stored is shown, whoever decided it.

import { get, send } from "../lib/api.js";

const POLL_MILLISECONDS = 2000;

export class Review {
  #path;
  #items;
  #finding;
  #watchers = [];
  #last = Promise.resolve();

  /** `status` is what `GET review` gave before the rows were fetched. */
  constructor(model, status, items, finding, signal) {
    this.#path = `models/${model.id}`;
    this.#items = new Map(items.map((item) => [item.row, item]));
    this.#finding = finding;
    this.status = status;
    const poll = async () => {
      if (signal.aborted) return;
      if (!document.hidden) await this.#inTurn(() => this.#catchUp()).catch(() => {}); // the next poll tries again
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
      await send("PATCH", `${this.#path}/decisions`, change);
      await this.#catchUp();
    });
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
    const findings = this.#finding ? await findingsOf(this.#path) : [];
    for (const { row, decision, corrections } of rows) Object.assign(this.#items.get(row), { decision, corrections });
    for (const { id, decision } of findings) if (id === this.#finding.id) this.#finding.decision = decision;
    this.status = status;
    for (const watcher of this.#watchers) watcher();
  }
}

export const findingsOf = async (path) => (await get(`${path}/findings`, { limit: 10_000 })).items;
