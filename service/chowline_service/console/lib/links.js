// The console's own addresses.

export function link(parts, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${parts.filter(Boolean).map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

export const modelLink = (model, tab, query) => link(["models", model.id, tab], query);

/** The form, filled in as it was for a job. `changes` are made to that. */
export const settingsLink = (jobId, spec, changes) =>
  link(["datasets", spec.dataset_id], { job: jobId, set: changes && JSON.stringify(changes) });

export function go(address) {
  location.hash = address;
}

/** Pages count from 1. */
export const pageIn = (query) => Math.min(Math.max(parseInt(query.get("page")) || 1, 1), 10_000_000);
