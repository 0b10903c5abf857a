// Pieces that several screens use.

import { el } from "./dom.js";
import { prose, whole } from "./words.js";

const NOTICE_MILLISECONDS = 8000;

export function card(title, note, ...content) {
  return el("section.card", el("header", el("h2", title), note && el("p.note", note)), content);
}

export function field(label, control, hint) {
  return el("label.field", el("span.label", label), control, hint && el("span.note", hint));
}

/** `options` are pairs of a value and its text. */
export function choice(attributes, options, chosen) {
  const items = options.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  return el("select", attributes, items);
}

export function warnings(messages) {
  return messages.length > 0 && el("ul.warnings", { "aria-label": "Warnings" }, messages.map((text) => el("li", prose(text))));
}

export function pager(page, size, total, linkTo) {
  const pages = Math.ceil(total / size);
  const step = (id, text, to) =>
    to < 1 || to > pages ? el("span.button.off", text) : el("a.button", { id, href: linkTo(to) }, text);
  return (
    (pages > 1 || page > 1) &&
    el(
      "nav.pager",
      { "aria-label": "Pages" },
      step("previous", "Previous", Math.min(page - 1, pages)),
      el("span.note", `Page ${whole(page)} of ${whole(pages)}`),
      step("next", "Next", page + 1),
    )
  );
}

export function notify(message) {
  const notice = el("p.notice", prose(message));
  document.getElementById("notices").replaceChildren(notice);
  setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}

/** A listener that ignores a second press while it works, and says so if it fails. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.ariaBusy === "true") return;
    control.ariaBusy = "true";
    try {
      await work(event);
    } catch (error) {
      notify(error.message);
    } finally {
      control.ariaBusy = null;
    }
  };
}
