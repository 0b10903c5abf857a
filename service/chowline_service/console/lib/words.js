// Numbers, dates and the service's terms, as people read them.

import { el } from "./dom.js";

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
export const tableName = (table) => `${table.name ?? table.id}, ${count(table.rows, "row")}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const cellText = (cell) => (cell == null ? "" : typeof cell === "object" ? JSON.stringify(cell) : String(cell));

export function figure(number, digits = 4) {
  const size = Math.abs(number);
  const notation = size >= 1e12 || (size && size < 1e-5) ? "scientific" : "standard";
  return number.toLocaleString("en", { maximumSignificantDigits: digits, notation });
}

/** The service quotes names and values in backticks. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? el("code", part) : part));
}
