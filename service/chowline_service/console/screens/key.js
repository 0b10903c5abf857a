// Asks for the API key.

import { hasKey, setKey } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { field, problem } from "../lib/parts.js";

export function keyScreen(proceed) {
  const input = el("input", { type: "password", required: true, autofocus: true, pattern: "\\s*[ -~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    setKey(input.value.trim());
    proceed();
  };
  return el(
    "form.card.narrow",
    { onsubmit },
    el("h1", "This service needs its key"),
    hasKey() && problem("That key was not accepted."),
    field("API key", input, "It is kept in this tab only, until you close it."),
    el("div.actions", el("button.primary", "Continue")),
  );
}
