// Where the settings of a new model start.

import { get, openJobs } from "../lib/api.js";

const TARGET_NAME = /^(target|label|class|outcome|y)$/i;
const MOST_CLASSES = 100; // more values than this are names or places, and seldom what is to be predicted
const NAMES_TRIED = 20;

/** A column that is called a target, or else the last one that could be one. */
export function likelyTarget({ columns }) {
  const learnable = ({ type, distinct, isId, isEmpty }) =>
    !isId &&
    !isEmpty &&
    distinct !== 1 &&
    (type === "number" || (["category", "boolean"].includes(type) && distinct !== null && distinct <= MOST_CLASSES));
  const candidates = columns.filter(learnable).map((column) => column.name);
  return candidates.findLast((name) => TARGET_NAME.test(name)) ?? candidates.at(-1) ?? null;
}

/** Training under a name in use would change what that name serves, so the suggestion is always a new one. */
export async function unusedName(file) {
  const words = file
    .replace(/\.[^.]*$/, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .match(/[A-Za-z0-9]+/g);
  const stem = words?.join("-").slice(0, 60) ?? "model";
  const awaited = (await openJobs()).items.map((job) => job.spec.name);
  for (let number = 1; number <= NAMES_TRIED; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!awaited.includes(name) && !(await get("models", { name, limit: 0 })).total) return name;
  }
  return null;
}
