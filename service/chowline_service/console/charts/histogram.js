// How many rows have each level of suspicion.

import { el } from "../lib/dom.js";
import { whole } from "../lib/words.js";

export function histogram({ edges, trusted, flagged }) {
  const totals = trusted.map((rows, at) => rows + flagged[at]);
  const most = Math.max(...totals, 1);
  const words = (at) =>
    `${edges[at]} to ${edges[at + 1]}: ${whole(trusted[at])} not flagged, ${whole(flagged[at])} flagged`;
  const bins = totals.map((rows, at) =>
    el(
      "span.bin",
      // On a plain scale the heap of unflagged rows would flatten all the rest.
      { title: words(at), "--share": Math.sqrt(rows / most) },
      flagged[at] > 0 && el("span", { "data-kind": "flagged", "--rows": flagged[at] }),
      trusted[at] > 0 && el("span", { "data-kind": "trusted", "--rows": trusted[at] }),
    ),
  );
  const label = totals.flatMap((rows, at) => (rows ? words(at) : [])).join("; ");
  return el(
    "figure.histogram",
    el("div.bins", { role: "img", "aria-label": `Rows by suspicion. ${label}` }, bins),
    el("figcaption.between.note", el("span", "0, looks right"), el("span", "0.5"), el("span", "1, looks wrong")),
  );
}
