// The decisions on the rows in view. Each is saved on the service before it is shown as made.

import { send } from "../lib/api.js";

export class Review {
  #path;
  #items;
  #watchers = [];
  #last = Promise.resolve();

  constructor(model, items, total) {
    this.#path = `models/${model.id}/decisions`;
    this.#items = new Map(items.map((item) => [item.row, item]));
    this.total = total;
  }

  /** Calls `watcher` now, and after each change. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  /** Changes go one at a time, so that they arrive in the order in which they were made. */
  decide(decisions, undo = []) {
    const saving = this.#last.then(async () => {
      this.total = (await send("PATCH", this.#path, { decisions, undo })).total;
      for (const row of undo) this.#items.get(row).decision = null;
      for (const decision of decisions) this.#items.get(decision.row).decision = decision;
      for (const watcher of this.#watchers) watcher();
    });
    this.#last = saving.catch(() => {});
    return saving;
  }

  saved() {
    return this.#last;
  }
}
