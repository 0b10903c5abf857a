// Takes a table by drop, click or keyboard, uploads it, and goes on to the settings.

import { upload } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { fileZone } from "../lib/file-zone.js";
import { go, link } from "../lib/links.js";
import { LABELS, READING } from "../lib/messages.js";
import { action, choice, field } from "../lib/parts.js";

const ENCODINGS = ["utf-8", "utf-16", "windows-1252", "windows-1250", "windows-1251", "shift_jis", "gb18030", "euc-kr"];

let last = null; // the file behind the newest dataset, which can be read again until the page is reloaded

/** `then(dataset, file)` follows the upload. */
export function dropZone(signal, then = setUp) {
  const { form, options } = readingForm();
  const use = async (file, onProgress) => then(await add(file, options(), onProgress, signal), file);
  const zone = fileZone("Drop a table here, or choose a file", use, { settings: READING });
  return el("div.stack.tight", zone, el("details", el("summary", "How to read the file"), form));
}

/** A misreading shows only once the columns are on the screen, so the same choices are offered there. */
export function readAgain(dataset, signal) {
  if (last?.id !== dataset.id) return null;
  const { form, options } = readingForm(last.options, dataset.sheets);
  const again = async () => setUp(await add(last.file, options(), () => {}, signal));
  const button = el("div.actions", el("button", { onclick: action(again) }, "Read the file again"));
  return el("details", el("summary", "Not read as you meant it?"), el("div.card", form, button));
}

async function add(file, options, onProgress, signal) {
  const dataset = await upload(file, options, onProgress, signal);
  last = { id: dataset.id, file, options };
  return dataset;
}

const setUp = (dataset) => go(link(["datasets", dataset.id]));

function readingForm(given = {}, sheets = []) {
  const controls = {
    encoding: el("input", { value: given.encoding, placeholder: "Automatic", list: "encodings" }),
    sheet: el("input", { value: given.sheet, placeholder: "Automatic", list: "sheets" }),
    header: choice(
      {},
      [
        ["", "Automatic"],
        ["true", "In the first row"],
        ["false", "None"],
      ],
      given.header,
    ),
  };
  return {
    form: el(
      "div.fields",
      Object.entries(controls).map(([name, control]) => field(LABELS[name], control)),
      Object.entries({ encodings: ENCODINGS, sheets }).map(([id, values]) =>
        el(
          "datalist",
          { id },
          values?.map((value) => el("option", { value })),
        ),
      ),
    ),
    options: () => Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value || null])),
  };
}
