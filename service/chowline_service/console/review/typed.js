// Values in a box, which a person edits and the service then reads in their column's notation.

import { cellText } from "../lib/words.js";

export const readsBothWays = (text) => /^-?[1-9]\d{0,2}\.\d{3}$/.test(text);

/** A number is written so that no decimal mark can make it another. */
export function typedText(value) {
  const text = cellText(value);
  return typeof value === "number" && readsBothWays(text) ? `${text}0` : text;
}
