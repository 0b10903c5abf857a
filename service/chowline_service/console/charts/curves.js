// Lines on a frame: calibration, and precision and recall by threshold.

import { el, svg } from "../lib/dom.js";
import { count, figure } from "../lib/words.js";

const ROOM = 0.05; // of a range of values, at each end

export function calibration(points, ofShares) {
  const values = points.flatMap(({ predicted, observed }) => [predicted, observed]);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const room = ROOM * (most - least) || 1;
  const plane = ofShares ? new Plane(0, 1) : new Plane(least - room, most + room);
  const dot = ({ predicted, observed, rows }) =>
    svg(
      "circle",
      { cx: plane.x(predicted), cy: plane.y(observed), r: 4 },
      svg("title", `${count(rows, "row")}: predicted ${figure(predicted, 3)}, observed ${figure(observed, 3)}`),
    );
  const diagonal = svg("line.guide", { x1: 0, y1: "100%", x2: "100%", y2: 0 });
  const curve = plane.line(points.map(({ predicted, observed }) => [predicted, observed]));
  return plane.figure("Observed", "Predicted", [diagonal, svg("g", { "data-kind": "accent" }, curve, points.map(dot))]);
}

/** `mark(threshold)` moves the upright line. A click on the plot calls `choose` with the threshold there. */
export function precisionAndRecall(points, choose) {
  const plane = new Plane(0, 1);
  const series = [
    ["precision", "Precision", "accent"],
    ["recall", "Recall", "flagged"],
  ];
  const curves = series.map(([name, , kind]) =>
    svg("g", { "data-kind": kind }, plane.line(points.map((point) => [point.threshold, point[name]]))),
  );
  const marker = svg("line.marker", { y1: 0, y2: "100%" });
  const element = plane.figure("Share of rows", "Threshold", [curves, marker]);
  element.append(
    el(
      "figcaption.legend",
      series.map(([, title, kind]) => el("span.key", { "data-kind": kind }, title)),
    ),
  );
  element.querySelector("svg").addEventListener("click", ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    choose((clientX - left) / width);
  });
  return { element, mark: (threshold) => ["x1", "x2"].forEach((end) => marker.setAttribute(end, plane.x(threshold))) };
}

/** Both axes have the same range. Places are in percent, so that text and dots keep their size at any width. */
class Plane {
  constructor(low, high) {
    this.ticks = [low, (low + high) / 2, high];
    this.x = (value) => `${(100 * (value - low)) / (high - low)}%`;
    this.y = (value) => this.x(low + high - value);
  }

  line(points) {
    return points
      .slice(1)
      .map(([x, y], at) =>
        svg("line", { x1: this.x(points[at][0]), y1: this.y(points[at][1]), x2: this.x(x), y2: this.y(y) }),
      );
  }

  figure(up, across, marks) {
    const labels = this.ticks.map((tick) => [
      svg("text.x", { x: this.x(tick), y: "100%", dy: "1.3em" }, figure(tick, 3)),
      svg("text.y", { x: -6, y: this.y(tick), dy: "0.35em" }, figure(tick, 3)),
    ]);
    const frame = svg(
      "svg.frame.with-y.tall",
      { role: "img", "aria-label": `${up} by ${across.toLowerCase()}` },
      marks,
      labels,
    );
    return el("figure.plot", el("p.note", up), frame, el("p.note.x-title", across));
  }
}
