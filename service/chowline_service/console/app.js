// Shows the screen that the address names. The address holds all of one's place, so a reload or a link keeps it.

import { KeyNeeded } from "./lib/api.js";
import { el } from "./lib/dom.js";
import { problem } from "./lib/parts.js";
import { homeScreen } from "./screens/home.js";
import { jobScreen } from "./screens/job.js";
import { keyScreen } from "./screens/key.js";
import { keysScreen } from "./screens/keys.js";
import { modelScreen } from "./screens/model.js";
import { tablesScreen } from "./screens/tables.js";
import { setupScreen } from "./setup/screen.js";

const SCREENS = new Map([
  ["", homeScreen],
  ["tables", tablesScreen],
  ["keys", keysScreen],
  ["datasets", setupScreen],
  ["jobs", jobScreen],
  ["models", modelScreen],
]);
const LISTS = ["", "tables", "keys"]; // the other screens need an id

const main = document.querySelector("main");
let visit = new AbortController();

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  main.ariaBusy = "true";
  const content = await screenAt(location.hash, signal).catch((error) =>
    error instanceof KeyNeeded ? keyScreen(show) : failure(error),
  );
  if (signal.aborted) return;
  const focused = document.activeElement.id;
  main.replaceChildren(content);
  main.ariaBusy = "false";
  const heading = main.querySelector("h1");
  heading.tabIndex = -1;
  document.title = `${heading.textContent} · Chowline`;
  (main.querySelector("[autofocus]") ?? document.getElementById(focused) ?? heading).focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function screenAt(hash, signal) {
  const [path, search] = hash.replace(/^#\/?/, "").split("?");
  const [kind, id, tab] = path.split("/").map(decodeURIComponent);
  if (!SCREENS.has(kind) || LISTS.includes(kind) === Boolean(id)) throw new Error("There is no such page.");
  return SCREENS.get(kind)({ id, tab, query: new URLSearchParams(search), signal, refresh: show });
}

function failure({ message, status }) {
  return el(
    "section.card.narrow",
    el("h1", "This page did not open"),
    problem(message),
    el(
      "div.actions",
      el("button.primary", { onclick: show }, "Try again"),
      status === 403 ? el("a.button", { href: "#/keys" }, "Your key") : el("a.button", { href: "#/" }, "All models"),
    ),
  );
}

addEventListener("hashchange", show);
// A file dropped outside the drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
show();
