// The settings of a job that is not yet sent. Each change is kept in the address, so a reload or Back loses none.

export class Draft {
  #query;
  #changes;
  #watchers = [];

  /** `start` holds suggestions, or an earlier job's settings. */
  constructor(start, query) {
    this.#query = query;
    this.#changes = JSON.parse(query.get("set") ?? "{}");
    this.spec = { ...start, ...this.#changes };
  }

  /** Calls `watcher` now, and after each change. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  set(changes) {
    Object.assign(this.spec, changes);
    this.#query.set("set", JSON.stringify(Object.assign(this.#changes, changes)));
    history.replaceState(null, "", `${location.hash.split("?")[0]}?${this.#query}`);
    for (const watcher of this.#watchers) watcher();
  }
}
