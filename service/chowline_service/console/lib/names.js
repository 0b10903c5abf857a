// The service's messages name tables, models and jobs by their ids. People know them by their names.

import { get } from "./api.js";
import { el } from "./dom.js";

export const ID = "(?:ds|mdl|job)_[0-9a-f]{24}";

const uploadTime = (table) =>
  new Date(table.created_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** An appended table is named after its parts, by id if they have no name. */
export const tableTitle = (table) =>
  table.name?.replace(new RegExp(ID, "g"), "unnamed") ?? `Table of ${uploadTime(table)}`;
export const jobTitle = (job) => job.spec.name ?? "Unnamed model";

const KINDS = {
  ds: ["datasets", tableTitle],
  mdl: ["models", ({ name, version }) => `${name}, version ${version}`],
  job: ["jobs", jobTitle],
};

/** An element that comes to hold the name. It keeps the id only if the record cannot be read. */
export function named(id) {
  const [path, titleOf] = KINDS[id.split("_")[0]];
  const holder = el("span", "…");
  get(`${path}/${id}`)
    .then((record) => el("code", titleOf(record)))
    .catch(({ status }) => (status === 404 ? "(since deleted)" : el("code", id)))
    .then((name) => holder.replaceChildren(name));
  return holder;
}
