// Pieces that several screens use.

import { send } from "./api.js";
import { el } from "./dom.js";
import { message } from "./messages.js";
import { whole } from "./words.js";

const NOTICE_MILLISECONDS = 8000;

export function card(title, note, ...content) {
  return el("section.card", el("header", el("h2", title), note && el("p.note", note)), content);
}

export function field(label, control, hint) {
  return el("label.field", el("span.label", label), control, hint && el("span.note", hint));
}

/** `options` are pairs of a value and its text. */
export function choice(attributes, options, chosen) {
  const items = options.map(([value, text]) =>
    el("option", { value: String(value), selected: value === chosen }, text),
  );
  return el("select", attributes, items);
}

export function warnings(messages, controls) {
  return (
    messages.length > 0 &&
    el(
      "ul.warnings",
      { "aria-label": "Warnings" },
      messages.map((text) => el("li", message(text, controls))),
    )
  );
}

export const problem = (text, controls) => el("p.problem", { role: "alert" }, text && message(text, controls));

/** Asks before something that cannot be undone, or is unlikely to be meant. `work` runs if the answer is yes. */
export function confirmThen(question, content, verb, work, refusal = "Keep") {
  const proceed = action(async () => {
    await work().then(
      () => dialog.close(),
      (error) => dialog.querySelector(".problem").replaceWith(problem(error.message)),
    );
  });
  const keep = el("button", { autofocus: true, onclick: () => dialog.close() }, refusal);
  const dialog = modal(
    question,
    content,
    problem(),
    el("div.actions", el("button.danger", { onclick: proceed }, verb), keep),
  );
}

export function modal(title, ...content) {
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  const dialog = el("dialog", attributes, el("div.stack", el("h2", title), content));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return dialog;
}

/** Stored things that the service cannot read, and can only delete. */
export function damagedItems(path, ids, then) {
  const remove = (id) => () =>
    confirmThen(`Delete ${id}?`, null, "Delete", () => send("DELETE", `${path}/${id}`).then(then));
  const line = (id) =>
    el("li.between", el("span", el("code", id), " is damaged."), el("button", { onclick: remove(id) }, "Delete"));
  return ids && el("ul.warnings", ids.map(line));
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

export function notify(text) {
  const notice = el("p.notice", message(text));
  document.getElementById("notices").replaceChildren(notice);
  setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}

/** A listener that ignores a double click's second half and any press while it works, and says so if it fails. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.ariaBusy === "true" || event.detail > 1) return;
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
