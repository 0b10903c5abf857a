// Reviewing by keyboard. A verdict applies only to the row that has the focus.

import { el } from "../lib/dom.js";

const MOVES = { j: 1, k: -1 };
const VERDICTS = { t: "trust", d: "drop", r: "relabel" };

export function shortcuts(list) {
  return (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
    const rows = [...list.children];
    const current = target.closest(".row");
    const next = key in MOVES ? rows[current ? rows.indexOf(current) + MOVES[key] : 0] : null;
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
    if (key in VERDICTS && !event.repeat) current?.querySelector(`[data-verdict=${VERDICTS[key]}]`).click();
    if (key === "c" && current) {
      event.preventDefault(); // or the letter would be typed into the box that opens
      (current.querySelector(".faulty .value") ?? current.querySelector(".value"))?.click();
    }
  };
}

export function shortcutsHelp() {
  const hint = (keys, meaning) =>
    el(
      "span",
      keys.map((key) => el("kbd", key)),
      meaning,
    );
  const verdicts = Object.entries(VERDICTS).map(([key, verdict]) => hint([key], verdict));
  return el("p.note.shortcuts", hint(Object.keys(MOVES), "move"), verdicts, hint(["c"], "correct"));
}
