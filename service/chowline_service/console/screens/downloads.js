// What can be taken away.

import { download } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { action, card } from "../lib/parts.js";

export function downloadsTab({ model }) {
  const button = (text, route, ending, accept) => {
    const save = () => download(`models/${model.id}/${route}`, `${model.name}-v${model.version}${ending}`, accept);
    return el("button", { onclick: action(save) }, text);
  };
  const line = (title, note, ...buttons) =>
    el(
      "li",
      el("strong", title),
      el("p.note", note),
      el("div.actions", { role: "group", "aria-label": title }, buttons),
    );
  return card(
    "Download",
    null,
    el(
      "ul.lines",
      line(
        "Audit page",
        "The findings as one HTML page, to send to whoever owns the data. It shows example rows.",
        button("HTML", "audit", "-audit.html"),
      ),
      line(
        "Cleaned table",
        "With repairs and your decisions, and without the rows that were set aside.",
        button("CSV", "cleaned?format=csv", "-cleaned.csv"),
        button("Parquet", "cleaned?format=parquet", "-cleaned.parquet"),
      ),
      line("Row report", "Every row's suspicion, flag and reason.", button("CSV", "rows", "-rows.csv", "text/csv")),
      line(
        "Model",
        "Predicts with no service: in Python, with the chowline command, or in any ONNX runtime.",
        button("Chowline", "file", ".chowline"),
        button("ONNX", "onnx", ".onnx"),
      ),
    ),
  );
}
