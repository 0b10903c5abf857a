// A file of rules: a JSON list, as the command line takes it.

import { parse } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { problem } from "../lib/parts.js";
import { contentOf, sentencesOf } from "./words.js";

/** `use` is given the file's stated rules, since no others count. A refusal goes into the element `refusal`. */
export function rulesFileButton(text, use, refusal) {
  async function take() {
    const [file] = input.files;
    input.value = "";
    fill(refusal);
    try {
      await use(await statedIn(file), file);
    } catch ({ message }) {
      fill(refusal, problem(`\`${file.name}\` was not used. ${message}`));
    }
  }
  const input = el("input.unseen", { type: "file", accept: ".json,application/json", onchange: take });
  return el("label.button", input, text);
}

async function statedIn(file) {
  const rules = await file
    .text()
    .then(parse)
    .catch(() => null);
  if (!Array.isArray(rules)) throw new Error("A file of rules holds a list in JSON.");
  await sentencesOf(rules);
  return rules.filter(({ status = "stated" }) => status === "stated");
}

/** One rule a line, so that a change shows well in a repository. */
export function asFile(rules) {
  const lines = rules.map((rule) => `\n  ${JSON.stringify(contentOf(rule))}`);
  return new Blob([`[${lines.join(",")}\n]\n`], { type: "application/json" });
}
