// A sample of rows on a plane. The legend picks out one kind, so that colour is not the only way to tell them apart.

import { el, svg } from "../lib/dom.js";
import { cellText, KINDS } from "../lib/words.js";

const NAMES = { trusted: "Trusted", ...KINDS };
const MARGIN = 4; // percent

export function picture({ points, x_axis, y_axis }) {
  const across = scale(points.map((point) => point.x));
  const down = scale(points.map((point) => -point.y));
  const groups = Object.keys(NAMES).flatMap((kind) => {
    const dot = ({ row, x, y, label }) =>
      svg(
        "circle",
        { cx: across(x), cy: down(-y), r: kind === "trusted" ? 2.5 : 3 },
        svg("title", `Row ${row}: ${NAMES[kind].toLowerCase()}, labelled ${cellText(label)}`),
      );
    const dots = points.filter((point) => (point.kind ?? "trusted") === kind).map(dot);
    return dots.length ? svg("g", { "data-kind": kind }, dots) : [];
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

  const label = `Trusted and flagged rows, by the ${x_axis} and the ${y_axis}`;
  return el("figure.picture", svg("svg", { role: "img", "aria-label": label }, groups), el("figcaption.legend", keys));
}

/** Places in percent, so that the dots keep their size at any width. */
function scale(values) {
  const low = Math.min(...values);
  const span = Math.max(...values) - low;
  return (value) => `${span ? MARGIN + ((100 - 2 * MARGIN) * (value - low)) / span : 50}%`;
}
