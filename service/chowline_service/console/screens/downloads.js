// What can be taken away, and the same cleaning for a new file.

import { download, withQuery } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { fileZone } from "../lib/file-zone.js";
import { action, card, choice, field } from "../lib/parts.js";
import { stem } from "../lib/words.js";

const FORMATS = {
  csv: ["CSV", "text/csv"],
  parquet: ["Parquet", "application/vnd.apache.parquet"],
};

export function downloadsTab({ model }) {
  const button = (text, route, ending, accept) => {
    const save = () => download(`models/${model.id}/${route}`, `${model.name}-v${model.version}${ending}`, accept);
    return el("button", { onclick: action(save) }, text);
  };
  const inEachFormat = (name, route = name, query = {}) =>
    Object.entries(FORMATS).map(([format, [text]]) =>
      button(text, withQuery(route, { ...query, format }), `-${name}.${format}`),
    );
  const line = (title, note, ...buttons) =>
    el(
      "li",
      el("strong", title),
      el("p.note", note),
      el("div.actions", { role: "group", "aria-label": title }, buttons),
    );
  const files = el(
    "ul.lines",
    line(
      "Audit page",
      "The findings as one HTML page, to send to whoever owns the data. It shows example rows.",
      button("HTML", "audit", "-audit.html"),
    ),
    line(
      "Typed table",
      "Every row, with numbers as numbers, dates as dates, one spelling a level, and the applied repairs.",
      inEachFormat("typed"),
    ),
    line(
      "Typed, with offers",
      "The same, and also with the repairs that are only offered.",
      inEachFormat("typed-with-offers", "typed", { offered: true }),
    ),
    line(
      "Changed cells",
      "Each cell that a finding names: its value, its repair, and whether that was applied.",
      inEachFormat("cells"),
    ),
    line(
      "Cleaned table",
      "As it was written, with repairs and your decisions, and without the rows that were set aside.",
      inEachFormat("cleaned"),
    ),
    line("Row report", "Every row's suspicion, flag and reason.", button("CSV", "rows", "-rows.csv", "text/csv")),
    line(
      "Model",
      model.target === null
        ? "Cleans and screens with no service: in Python, or with the chowline command."
        : "Predicts with no service: in Python, with the chowline command, or in any ONNX runtime.",
      button("Chowline", "file", ".chowline"),
      model.target !== null && button("ONNX", "onnx", ".onnx"),
    ),
  );
  return el("div.stack", card("Download", null, files), cleaner(model));
}

function cleaner(model) {
  const formats = Object.entries(FORMATS).map(([format, [text]]) => [format, text]);
  const format = choice({}, formats);
  const outcome = el("p", { role: "status" });

  async function clean(file) {
    fill(outcome);
    const name = `${stem(file)}-cleaned.${format.value}`;
    await download(`models/${model.id}/clean`, name, FORMATS[format.value][1], file);
    fill(outcome, "Downloaded ", el("code", name), ".");
  }

  return card(
    "Clean a new file",
    `Every row comes back in order, typed and repaired by the rules of version ${model.version}. The file is not stored.`,
    el("div.fields", field("Give it back as", format)),
    el("div.low-zone", fileZone("Drop new rows here, or choose a file", clean)),
    outcome,
  );
}
