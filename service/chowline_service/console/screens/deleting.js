// Asks before a table is deleted or erased, and says all that follows from either.

import { get, send, withQuery } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { tableTitle } from "../lib/names.js";
import { confirmThen, notify } from "../lib/parts.js";
import { count, prose } from "../lib/words.js";

export async function askToDelete(table, then) {
  const stakes = await get(`datasets/${table.id}/consequences`);
  const title = tableTitle(table);
  const effects = el("ul.points", { "aria-live": "polite" });
  const erase = el("input", { type: "checkbox", onchange: tell });

  function tell() {
    const lines = (erase.checked ? onErasing : onDeleting)(stakes, table.id).flat().filter(Boolean);
    fill(
      effects,
      lines.map((text) => el("li", prose(text))),
    );
  }

  tell();
  const hasTraces = stakes.appended.length + stakes.names.length + stakes.damaged + stakes.jobs > 0;
  const choice = hasTraces && [el("label.tick", erase, "Erase all that was made from it too"), effects];
  confirmThen(`Delete ${title}?`, [choice, el("p", "This cannot be undone.")], "Delete", async () => {
    await send("DELETE", withQuery(`datasets/${table.id}`, { erase: erase.checked }));
    notify(`${erase.checked ? "Erased" : "Deleted"} \`${title}\`.`);
    await then();
  });
}

function onDeleting({ appended, names }, id) {
  const stranded = ({ name, trained }) =>
    trained.length &&
    `${versions(name, trained)} will still predict, but cannot be reviewed, or retrained on this table.`;
  return [
    names.map(stranded),
    names.filter(({ test_table: test }) => test === id).map(closedGate),
    appended.map((each) => `Its rows stay in the table \`${each}\`.`),
    "Models, reviews and jobs keep the ids, labels and cells that they quote from it.",
  ];
}

function onErasing({ appended, names, damaged, jobs }, id) {
  const untested = ({ name, tested }) => tested.length && `${versions(name, tested)} will stay, without test figures.`;
  return [
    appended.map((each) => `The table \`${each}\`, which holds its rows, will be deleted.`),
    names.map(lostVersions),
    names.map(untested),
    names.filter(({ test_table: test, kept }) => kept && [id, ...appended].includes(test)).map(closedGate),
    damaged && `${count(damaged, "damaged model")} will be deleted.`,
    jobs && `${count(jobs, "job")} will be deleted.`,
    "Decisions on its rows will be deleted, except those that apply to a table that stays.",
  ];
}

function lostVersions({ name, erased, kept, serving, pinned, test_table: test }) {
  if (!erased.length) return null;
  const deleted = `${versions(name, erased)} will be deleted.`;
  if (pinned && erased.includes(serving)) return `${deleted} Version ${serving} is pinned, so unpin it first.`;
  if (!kept) return `${deleted} The name stops answering, and loses its ${test ? "review and its gate" : "review"}.`;
  if (!erased.includes(serving)) return deleted;
  return `${deleted} Version ${serving} is serving; the newest other that was not held back, if any, takes its place.`;
}

const closedGate = ({ name }) =>
  `\`${name}\` loses its test table. Its new versions will be held back until one is given another.`;

const versions = (name, numbers) =>
  `Version${numbers.length > 1 ? "s" : ""} ${new Intl.ListFormat("en-GB").format(numbers.map(String))} of \`${name}\``;
