import { chat } from "./chat.js";
import { addressOf, badge, diffs, gravest, overview, scenarios, transcriptOf, trialAt } from "./data.js";
import { difference } from "./difference.js";
import { el, fill } from "./dom.js";

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("trial"));
const MOST_TRIAL_BUTTONS = 20;

/** @param {string} id @param {import("./dom.js").Content} content @param {string} address @param {boolean} isCurrent */
function tab(id, content, address, isCurrent) {
  return el("button", content, { id, "aria-pressed": String(isCurrent), click: () => location.replace(address) });
}

/** @param {Event} event */
async function copyLink(event) {
  const button = /** @type {HTMLElement} */ (event.currentTarget);
  try {
    await navigator.clipboard.writeText(location.href);
    fill(button, "Copied");
  } catch {
    fill(button, "Copy the address bar");
  }
}

/** @param {Trial} trial @param {boolean} wantsDiff */
function panel(trial, wantsDiff) {
  const cells = scenarios.get(trial.scenario) ?? [];
  const { name } = overview.columns[trial.column];
  const diff = diffs.find(({ b }) => b === name) ?? (diffs.length === 1 ? diffs[0] : undefined);
  const view = wantsDiff ? "diff" : undefined;
  const variants = cells.map((cell, column) => cell.length > 0 && tab(`variant-${column}`, badge(gravest(cell), overview.columns[column].name), addressOf(gravest(cell), view), column === trial.column));
  const siblings = cells[trial.column];
  const first = Math.max(0, siblings.indexOf(trial) - MOST_TRIAL_BUTTONS / 2);
  const numbers = siblings.slice(first, first + MOST_TRIAL_BUTTONS).map((other) => tab(`trial-${other.trial}`, badge(other, `#${other.trial}`), addressOf(other), other === trial && !wantsDiff));
  const transcript = transcriptOf(trial);
  const source = transcript?.file && `${transcript.file}${transcript.line ? `:${transcript.line}` : ""}`;
  return [
    el("header.stack", [
      el("div.spread", [
        el("div", [el("h2", [trial.scenario, " ", badge(trial)], { id: "trial-title" }), el("p.soft.small", [transcript?.name, source].filter(Boolean).join(" · "))]),
        el("div.row", [el("button.wide", "Copy link", { click: copyLink }), el("button", "Close", { id: "close", click: () => dialog.close() })], { style: "flex: none" }),
      ]),
      cells.length > 1 && el("div.row", variants),
      (diff || siblings.length > 1) && el("div.row", [
        siblings.length > 1 ? numbers : tab("view-chat", "Conversation", addressOf(trial), !wantsDiff),
        diff && tab("view-diff", `Side by side with ${diff.a === name ? diff.b : diff.a}`, addressOf(trial, "diff"), wantsDiff),
      ].flat()),
    ]),
    el("div.stack", diff && wantsDiff ? difference(diff, trial.scenario) : chat(trial)),
  ];
}

/** Shows the trial that the address names, if any. */
export function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const trial = trialAt(address);
  if (!trial) return dialog.close();
  const focused = dialog.open && document.activeElement?.id;
  fill(dialog, panel(trial, address.get("view") === "diff"));
  if (!dialog.open) dialog.showModal();
  document.getElementById(focused || "close")?.focus();
}

dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash.includes("scenario=")) history.replaceState(null, "", location.href.split("#")[0]);
});
dialog.addEventListener("click", ({ target, clientX }) => {
  if (target === dialog && clientX < dialog.getBoundingClientRect().left) dialog.close();
});
