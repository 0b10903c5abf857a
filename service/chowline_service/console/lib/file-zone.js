// Takes one file by drop, click or keyboard.

import { el, fill, svg } from "./dom.js";
import { problem } from "./parts.js";

const ARROW = "M12 16V4m0 0L7 9m5-5 5 5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3";

/** `use(file, onProgress)` does the work, and its failure is shown below the zone. `controls` is as for `message`. */
export function fileZone(invitation, use, controls) {
  const title = el("strong", invitation);
  const bar = el("progress", { hidden: true, "aria-label": "Upload" });
  const refusal = el("div");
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
    if (others.length) return fill(refusal, problem("Drop one file at a time."));
    fill(refusal);
    bar.hidden = false;
    const showProgress = (share) => {
      title.textContent = `${share < 1 ? "Uploading" : "Reading"} ${file.name}`;
      if (share < 1) bar.value = share;
      else bar.removeAttribute("value");
    };
    showProgress(1);
    await use(file, showProgress).catch((error) => fill(refusal, problem(error.message, controls)));
    title.textContent = invitation;
    bar.hidden = true;
    input.value = "";
  }

  return el("div.stack.tight", zone, refusal);
}
