// A name's rules as the service last listed them, and changes to the stated ones that overwrite nobody else's.

import { getTagged, send } from "../lib/api.js";
import { gistOf } from "./words.js";

const STALE = "Someone has just changed the rules, so nothing was saved. The list is now up to date.";
const GONE = "Someone has since changed or removed that rule, so nothing was saved.";

export class Rulebook {
  #path;
  #tag;
  #asked = 0;
  #onChange;
  rules = [];

  constructor(model, onChange = () => {}) {
    this.#path = `models/${model.id}/rules`;
    this.#onChange = onChange;
  }

  withStatus(status) {
    return this.rules.filter((rule) => rule.status === status);
  }

  /** The stated rule that says this, or that rejects it. */
  wordOn(rule) {
    return this.withStatus("stated").find((stated) => gistOf(stated.rule ?? stated) === gistOf(rule));
  }

  /** Rules that the service cannot read are taken as none, so that they can be stated again. `damage` says why. */
  async load() {
    const turn = ++this.#asked;
    const listed = await getTagged(this.#path).catch((error) => {
      if (error.status !== 409) throw error;
      return { body: [], tag: "*", damage: error.message };
    });
    if (turn === this.#asked && listed.tag !== this.#tag) {
      [this.rules, this.#tag, this.damage] = [listed.body, listed.tag, listed.damage];
      this.#onChange();
    }
    return this;
  }

  /** The `added` rules take the place of the `removed` ones, or else go last. */
  async replace(removed, added) {
    const places = new Set(this.#placesOf(removed));
    const kept = this.withStatus("stated").filter((_, at) => !places.has(at));
    await this.#put(kept.toSpliced(Math.min(...places, kept.length), 0, ...added));
  }

  async move(rule, step) {
    const [stated, [at]] = [this.withStatus("stated"), this.#placesOf([rule])];
    await this.#put(stated.with(at, stated[at + step]).with(at + step, rule));
  }

  #placesOf(rules) {
    const known = new Map(this.withStatus("stated").map((rule, at) => [gistOf(rule), at]));
    const places = rules.map((rule) => known.get(gistOf(rule)));
    if (places.includes(undefined)) throw new Error(GONE);
    return places;
  }

  async #put(rules) {
    await send("PUT", this.#path, rules, { "If-Match": this.#tag }).catch(async (error) => {
      if (error.status !== 412) throw error;
      await this.load();
      throw new Error(STALE);
    });
    await this.load();
  }
}
