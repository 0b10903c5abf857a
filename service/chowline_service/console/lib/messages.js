// The service words its messages for callers of the API. Here they name the console's own controls instead.

import { el } from "./dom.js";
import { settingsLink } from "./links.js";
import { ID } from "./names.js";
import { prose } from "./words.js";

export const LABELS = {
  target: "Column to predict",
  name: "Model name",
  id_column: "Column that names each row",
  threat: "Bad rows come from",
  labels: "The labels record",
  test_dataset_id: "Test table",
  positive_class: "Class to find",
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
  text_model: "Text model",
  decimal: "Decimal mark",
  day_first: "Order of dates",
  column_types: "Read as",
  rules: "Rules",
  encoding: "Encoding",
  sheet: "Sheet",
  header: "Column names",
};

export const READING = ["encoding", "sheet", "header"];
const ELSEWHERE = [...READING, "positive_class"];
export const SETTINGS = [...Object.keys(LABELS).filter((name) => !ELSEWHERE.includes(name)), "ignore"];

/** The controls for a model's next version, as `message` takes them. */
export const settingsOf = ({ job_id: job, spec, name }) => ({
  settings: SETTINGS,
  href: settingsLink(job, spec, { name }),
});

const FOR_PROGRAMS = [
  [/ With curl, .*?\.(?= |$)/, ""],
  [/`GET [^`]+` lists them/, "Versions lists them"],
  [/ Pin it to serve it anyway\./, ""],
  [new RegExp(`^(Deleted|Erased) the table \`${ID}\``), "$1 a table"],
  [/lower `degree` or /, ""],
  [/(findings that this fit did not make): .*/, "$1."],
  [
    new RegExp(`^There is no (\\w+) with the id (?:or name )?\`${ID}\`\\.$`),
    "This $1 does not exist. It may have been deleted.",
  ],
  [new RegExp(` \`${ID}\`(?=(?:, which)? has been deleted)`), ""],
];

const CONTROLS = [
  [/Add (.+?) to `ignore`/, "Untick $1"],
  [/set `header` to false/, `set “${LABELS.header}” to None`],
  [/or use `ignore`/, "or untick those columns"],
  [/with it in `ignore`/, "with it unticked"],
  [/`labels="annotations"`/, `“${LABELS.labels}: Someone's judgement”`],
  [/`threat="adversary"`/, `“${LABELS.threat}: An adversary”`],
];

// A user's column may well be called `task` or `name`, so a plain word is a setting only where advice is given.
const ADVISED =
  /(?<=\b(?:[Ss]et|[Cc]hange|[Gg]ive(?: another)?|state (?:its|a)) (?:`\w+` or )?)`\w+`|`\w+`(?= can (?:say|name))|(?<=\b(?:to|in|use) )`(?:ignore|column_types)`/g;
const SETTING = new RegExp(`${ADVISED.source}|\`\\w+_\\w+\`|^\`\\w+\`(?=: )`, "g");
// What is quoted is the user's, and ends no clause.
const CLAUSE = /(?:, or )?(?:`[^`]*`|(?![.;] |, or ).)+[.;]? ?|./gs;

/**
 * Advice to change a setting is given only where that can be done: `settings` are those that have a control on this
 * screen or, with `href`, at that address.
 */
export function message(text, { settings = [], href } = {}) {
  const clauses = reworded(text, FOR_PROGRAMS).match(CLAUSE) ?? [];
  const kept = clauses.filter((clause) => advisedIn(clause).every((name) => settings.includes(name)));
  const whole = kept.length && kept.length < clauses.length ? closed(kept) : clauses.join("");
  const onward = href &&
    kept.some((clause) => advisedIn(clause).length) && [" ", el("a", { href }, "Change the settings")];
  return [prose(reworded(whole, CONTROLS).replace(SETTING, asControl)), onward];
}

export const asControl = (quoted) =>
  Object.hasOwn(LABELS, quoted.slice(1, -1)) ? `“${LABELS[quoted.slice(1, -1)]}”` : quoted;

const reworded = (text, phrases) => phrases.reduce((each, [phrase, words]) => each.replace(phrase, words), text);

const advisedIn = (clause) =>
  (clause.match(ADVISED) ?? [])
    .map((quoted) => quoted.slice(1, -1))
    .filter((name) => [...SETTINGS, ...ELSEWHERE].includes(name));

/** Mends the sentences that clauses were cut from. */
const closed = (clauses) =>
  clauses
    .join("")
    .replace(/(?<=^|\. ), or (\w)/g, (_, letter) => letter.toUpperCase())
    .replace(/[.;]? ?$/, ".");
