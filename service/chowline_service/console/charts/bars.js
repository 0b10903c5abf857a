// Labelled horizontal bars.

import { el } from "../lib/dom.js";

/** Each item has a `label`, a `value` and its `text`, and may have a `kind` for its colour and an `href`. */
export function bars(items, most = Math.max(...items.map((item) => item.value))) {
  const line = ({ label, value, text, kind, href }) =>
    el(
      "li",
      { "data-kind": kind },
      el(href ? "a.name" : "span.name", { href }, label),
      el("span.track", el("span.bar", { "--share": most > 0 ? value / most : 0 })),
      el("span.number", text),
    );
  return el("ul.bars", items.map(line));
}
