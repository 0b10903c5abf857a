// Numbers, dates and the service's terms, as people read them.

import { el } from "./dom.js";
import { ID, named, tableTitle } from "./names.js";

export const KINDS = {
  wrong_label: "Wrong label",
  broken_cell: "Broken cell",
  planted_group: "Planted group",
  outlier: "Outlier",
  no_label: "No label",
  dropped: "Dropped in review",
};

export const TREATMENTS = { repaired: "Repaired", set_aside: "Set aside", disputed: "Disputed", noted: "Noted" };

export const whole = (number) => number.toLocaleString("en");
export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const tableName = (table) => `${tableTitle(table)}, ${count(table.rows, "row")}`;
export const stem = (file) => file.name.replace(/\.\w+$/, "");
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const cellText = (cell) => (cell == null ? "" : typeof cell === "object" ? JSON.stringify(cell) : String(cell));

export function figure(number, digits = 4) {
  const size = Math.abs(number);
  const notation = size >= 1e12 || (size && size < 1e-5) ? "scientific" : "standard";
  return number.toLocaleString("en", { maximumSignificantDigits: digits, notation });
}

/** A way to write numbers with enough digits to tell `low` from `high`. Rounding alike keeps them in order. */
export function figuresBetween(low, high, fewest) {
  const size = Math.max(Math.abs(low), Math.abs(high));
  const needed = low === high ? 0 : Math.ceil(Math.log10(size / Math.abs(high - low))) + 2;
  return (number) => figure(number, Math.min(Math.max(needed, fewest), 17));
}

const IS_ID = new RegExp(`^${ID}$`);

/** The service quotes names, values and ids in backticks. */
export function prose(text) {
  const quoted = (part) => (IS_ID.test(part) ? named(part) : el("code", part));
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? quoted(part) : part));
}
