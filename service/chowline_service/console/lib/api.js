// Calls to the service. Paths are relative, so the console also works under a proxy's prefix.

const KEY = "chowline-key";
const UNANSWERED = "chowline-unanswered";
const MOST_OPEN_JOBS = 1000;
const UNREACHABLE = "The service does not answer. Is it still running?";

export class KeyNeeded extends Error {}
export class Unreachable extends Error {}

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => sessionStorage.setItem(KEY, key);

const authorization = () => (hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {});

/** A list in `query` repeats its parameter, and null leaves it out. */
export function withQuery(path, query) {
  const given = Object.entries(query).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = (path, query = {}) => send("GET", withQuery(path, query));

/** With the tag that a later `If-Match` is to name. */
export async function getTagged(path) {
  const response = await request(path, { cache: "no-store" });
  return { body: parse(await response.text()), tag: response.headers.get("ETag") };
}

export const openJobs = () => get("jobs", { status: ["queued", "running"], limit: MOST_OPEN_JOBS });

/** Null once the table has been deleted. */
export function datasetOf(model) {
  return get(`datasets/${model.spec.dataset_id}`).catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });
}

/** `body` is a file, or goes as JSON. */
export async function send(method, path, body, headers) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const text = await (await request(path, { method, headers, body: content })).text();
  return text ? parse(text) : null;
}

export const parse = (text) => JSON.parse(text, exactly);

/** A POST that makes something. If its answer is lost, the same call, also after a reload, makes no second one. */
export async function create(path, body) {
  const call = JSON.stringify([path, body]);
  const unanswered = JSON.parse(sessionStorage.getItem(UNANSWERED));
  const key = unanswered?.call === call ? unanswered.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(UNANSWERED, JSON.stringify({ call, key }));
  const made = await send("POST", path, body, { "Idempotency-Key": key });
  sessionStorage.removeItem(UNANSWERED);
  return made;
}

/** With a `file`, it is the answer to posting that. */
export async function download(path, filename, accept = "*/*", file) {
  const options = { method: file ? "POST" : "GET", headers: { Accept: accept }, body: file };
  saveAs(await (await request(path, options)).blob(), filename);
}

export function saveAs(blob, filename) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Unlike `fetch`, XMLHttpRequest tells how much has been sent. */
export function upload(file, options, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", withQuery("datasets", { name: file.name.slice(0, 200), ...options }));
    for (const header of Object.entries(authorization())) call.setRequestHeader(...header);
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    call.onabort = () => reject(new Error("The upload was stopped."));
    call.onload = () => (call.status === 201 ? resolve(call.response) : reject(refusal(call.status, call.response)));
    call.onerror = () => reject(new Unreachable("The upload broke off. Is it a file, and is the service running?"));
    signal.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}

async function request(path, { headers, ...options }) {
  const response = await fetch(path, { ...options, headers: { ...headers, ...authorization() } }).catch(() => {
    throw new Unreachable(UNREACHABLE);
  });
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

function refusal(status, problem) {
  if (status === 401) return new KeyNeeded("The API key has changed. Reload the page to enter the new one.");
  const Kind = [502, 503, 504].includes(status) ? Unreachable : Error;
  return Object.assign(new Kind(problem?.detail ?? `The service answered ${status}.`), { status });
}

/** A long id must not lose its last digits to floating point. */
function exactly(_, value, context) {
  return /^-?\d{16,}$/.test(context?.source) && !Number.isSafeInteger(value) ? context.source : value;
}
