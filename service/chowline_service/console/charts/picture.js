// A sample of rows on a plane. The legend picks out one kind, so that colour is not the only way to tell them apart.

import { el, svg } from "../lib/dom.js";
import { cellText, KINDS } from "../lib/words.js";

const NAMES = { trusted: "Not flagged", ...KINDS };
const MARGIN = 5; // percent

export function picture({ points, x_axis, y_axis }) {
  const across = scale(points.map((point) => point.x));
  const down = scale(points.map((point) => -point.y));
  // Copies of one row lie on one spot, so their dot grows with their number.
  const dot = (kind, [{ row, x, y, label }, ...copies]) =>
    svg(
      "circle",
      {
        cx: across(x),
        cy: down(-y),
        r: (kind === "trusted" ? 1.75 : 2.75) + Math.min(Math.sqrt(1 + copies.length), 9),
      },
      svg(
        "title",
        `Row ${row}${copies.length ? ` and ${copies.length} more` : ""}: ${NAMES[kind]}, labelled ${cellText(label)}`,
      ),
    );
  const groups = Object.keys(NAMES).flatMap((kind) => {
    const ofKind = points.filter((point) => (point.kind ?? "trusted") === kind);
    const heaps = Map.groupBy(ofKind, ({ x, y }) => `${x} ${y}`);
    return heaps.size
      ? svg(
          "g",
          { "data-kind": kind },
          [...heaps.values()].map((heap) => dot(kind, heap)),
        )
      : [];
  });

  const keys = groups.map(({ dataset: { kind } }, at) =>
    el("button.key", { "data-kind": kind, "aria-pressed": false, onclick: () => pick(at) }, NAMES[kind]),
  );
  function pick(picked) {
    const on = keys[picked].ariaPressed === "false";
    keys.forEach((key, at) => {
      key.ariaPressed = String(on && at === picked);
      groups[at].classList.toggle("faded", on && at !== picked);
    });
  }

  const label = `Flagged and other rows, by the ${x_axis} and the ${y_axis}`;
  return el("figure.picture", svg("svg", { role: "img", "aria-label": label }, groups), el("figcaption.legend", keys));
}

/** Places in percent, so that the dots keep their size at any width. */
function scale(values) {
  const low = Math.min(...values);
  const span = Math.max(...values) - low;
  return (value) => `${span ? MARGIN + ((100 - 2 * MARGIN) * (value - low)) / span : 50}%`;
}
