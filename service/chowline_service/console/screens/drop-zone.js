// Takes a file by drop, click or keyboard, uploads it, and goes on to the settings.

import { upload } from "../lib/api.js";
import { el, fill, svg } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { prose } from "../lib/words.js";

const INVITATION = "Drop a table here, or choose a file";
const ARROW = "M12 16V4m0 0L7 9m5-5 5 5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3";

export function dropZone(signal) {
  const title = el("strong", INVITATION);
  const bar = el("progress", { hidden: true, "aria-label": "Upload" });
  const problem = el("p.problem", { role: "alert" });
  const input = el("input.unseen", { type: "file", onchange: () => take(input.files) });
  const zone = el(
    "label.drop-zone",
    {
      ondragover: () => zone.classList.add("ready"),
      ondragleave: () => zone.classList.remove("ready"),
      ondrop: (event) => take(event.dataTransfer.files),
    },
    input,
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ARROW })),
    title,
    el("span.note", "CSV, TSV, Excel, Parquet or JSON"),
    bar,
  );

  async function take([file, ...others]) {
    zone.classList.remove("ready");
    if (!file || !bar.hidden) return;
    if (others.length) return fill(problem, "Drop one file at a time.");
    fill(problem);
    bar.hidden = false;
    const showProgress = (share) => {
      title.textContent = `${share < 1 ? "Uploading" : "Reading"} ${file.name}`;
      if (share < 1) bar.value = share;
      else bar.removeAttribute("value");
    };
    showProgress(0);
    try {
      const dataset = await upload(file, showProgress, signal);
      go(link(["datasets", dataset.id], { file: file.name }));
    } catch (error) {
      fill(problem, prose(error.message));
      title.textContent = INVITATION;
      bar.hidden = true;
      input.value = "";
    }
  }

  return el("div.stack.tight", zone, problem);
}
