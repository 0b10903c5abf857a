// The service words its messages for callers of the API. Here they name the console's own controls instead.

import { prose } from "./words.js";

export const LABELS = {
  target: "Column to predict",
  name: "Model name",
  id_column: "Column that names each row",
  threat: "Bad rows come from",
  test_dataset_id: "Test table",
  time_column: "Time column",
  group_column: "Group column",
  weight_column: "Weight column",
  class_weight: "Class weights",
  task: "Task",
  hypothesis: "Kind of model",
  loss: "Loss",
  filter: "Look for bad rows",
  noise_rate: "Largest share of bad rows",
  seed: "Seed",
  decimal: "Decimal mark",
  day_first: "Order of dates",
  column_types: "Read as",
  encoding: "Encoding",
  sheet: "Sheet",
  header: "Column names",
};

const PHRASES = [
  [/ With curl, .*?\.(?= |$)/, ""],
  [/Add (.+?) to `ignore`/, "Untick $1"],
  [/set `header` to false/, `set “${LABELS.header}” to None`],
  [/or use `ignore`/, "or untick those columns"],
  [/with it in `ignore`/, "with it unticked"],
  [/`threat="adversary"`/, `“${LABELS.threat}: An adversary”`],
];

// A user's column may well be called `task` or `name`, so a plain word is a setting only where advice is given.
const SETTING =
  /`(\w+_\w+)`|(?<=\b(?:[Ss]et|[Cc]hange|[Gg]ive|state its) (?:`\w+` or )?)`(\w+)`|`(\w+)`(?= can (?:say|name))|^`(\w+)`(?=: )/g;

export function message(text) {
  const reworded = PHRASES.reduce((each, [phrase, words]) => each.replace(phrase, words), text);
  return prose(
    reworded.replace(SETTING, (quoted) => {
      const name = quoted.slice(1, -1);
      return Object.hasOwn(LABELS, name) ? `“${LABELS[name]}”` : quoted;
    }),
  );
}
