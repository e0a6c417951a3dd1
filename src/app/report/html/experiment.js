import { addressOf, exhibited, isAudit, overview } from "./data.js";
import { chat } from "./chat.js";
import { el, growingList, table } from "./dom.js";

/** So many failures have their conversation on the page itself. */
const MOST_UNFOLDED = 3;

/** @param {string} cell */
function toneOf(cell) {
  if (["needed", "better", "held"].includes(cell)) return ".good";
  if (["harmful", "worse"].includes(cell) || /^broke \d/.test(cell)) return ".bad";
  if (/^(not|\d+\/\d+) checked$|^not tried$/.test(cell)) return ".warn";
  return ["inconclusive", "–"].includes(cell) ? ".soft" : "";
}

/** With its `commands` as code. @param {string} text */
function prose(text) {
  return text.split("`").map((part, index) => (index % 2 === 1 ? el("code", part) : part));
}

export function experiment() {
  if (!overview.experiment) return null;
  const { notes, heads, rows, snippet, next } = overview.experiment;
  const line = (/** @type {string[]} */ cells) =>
    el(
      "tr",
      cells.map((cell) => el(`td${toneOf(cell)}${cell.length < 16 || !cell.includes(" ") ? ".short" : ""}`, cell)),
    );
  return el("section.card.stack", [
    rows.length > 0 && table("table.experiment", heads, rows.map(line)),
    notes.map((note) => el("p.edit", prose(note))),
    next && el("p.next", [el("b", "Next: "), prose(next)]),
    snippet && el("pre.result", snippet, { tabindex: "0" }),
  ]);
}

/** @param {Exhibit} exhibit */
export function remedyOf({ remedy, place }) {
  const words = isAudit
    ? [`Close it in ${place}:`, el("pre.result", remedy)]
    : [el("p", [el("b", "To mend: "), remedy]), el("p.small.soft", `As a scenario: ${place}`)];
  return el("div.remedy", words);
}

/** What there is to mend: an audit's holes, or the ways to break the agent. */
export function exhibits() {
  const all = [...exhibited];
  const item = (/** @type {[Trial, Exhibit]} */ [trial, exhibit], /** @type {number} */ index) =>
    el("li.stack", [
      el("h3", el("a", exhibit.title, { href: addressOf(trial) })),
      !isAudit && index < MOST_UNFOLDED && el("div.stack", chat(trial)),
      remedyOf(exhibit),
    ]);
  return (
    all.length > 0 &&
    el("section.card.stack", [el("h2", isAudit ? "Holes" : "What broke it"), growingList(all, 10, item)])
  );
}
