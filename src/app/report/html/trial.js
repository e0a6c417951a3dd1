import { address, forgetTrial } from "./address.js";
import { chat } from "./chat.js";
import {
  STANDINGS,
  addressOf,
  badge,
  diffs,
  exhibited,
  gravest,
  overview,
  regressionBadge,
  scenarios,
  transcriptOf,
  trialAt,
} from "./data.js";
import { difference } from "./difference.js";
import { el, fill, picker } from "./dom.js";
import { remedyOf } from "./experiment.js";
import { listed } from "./grid.js";
import { prompts } from "./prompt.js";

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("trial"));
/** More trials than this get a list to choose from. */
const MOST_TRIAL_BUTTONS = 12;
/** Opening the trial added an entry to the browser's history, which closing it takes back. */
let hasOwnEntry = false;

/** @param {string} id @param {import("./dom.js").Content} content @param {string} target @param {boolean} isCurrent */
function tab(id, content, target, isCurrent) {
  return el("button", content, { id, "aria-pressed": String(isCurrent), click: () => location.replace(target) });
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

/** To the scenarios beside it in the grid, as that is filtered. @param {Trial} trial @param {string} [view] */
function neighbours(trial, view) {
  const rows = listed();
  const position = rows.findIndex(({ scenario }) => scenario === trial.scenario);
  const button = (/** @type {string} */ id, /** @type {string} */ words, /** @type {Trial | undefined} */ other) =>
    el("button", words, {
      id,
      "aria-label": `${id} scenario`,
      ...(other ? { click: () => location.replace(addressOf(other, view)) } : { "aria-disabled": "true" }),
    });
  return rows.length > 1
    ? [button("previous", "← Previous", rows[position - 1]), button("next", "Next →", rows[position + 1])]
    : [];
}

/** @param {Trial} trial @param {boolean} wantsDiff */
function panel(trial, wantsDiff) {
  const cells = scenarios.get(trial.scenario) ?? [];
  const { name } = overview.columns[trial.column];
  const diff = diffs.find(({ b }) => b === name) ?? (diffs.length === 1 ? diffs[0] : undefined);
  const view = wantsDiff ? "diff" : undefined;
  const variants = cells.map(
    (cell, column) =>
      cell.length > 0 &&
      tab(
        `variant-${column}`,
        badge(gravest(cell), overview.columns[column].name),
        addressOf(gravest(cell), view),
        column === trial.column,
      ),
  );
  const siblings = cells[trial.column];
  const choices = () =>
    siblings.map(
      (other, index) =>
        /** @type {[string, string]} */ ([String(index), `trial ${other.trial}: ${STANDINGS[other.standing][1]}`]),
    );
  const numbers =
    siblings.length > MOST_TRIAL_BUTTONS
      ? [
          picker(
            "Trial",
            choices(),
            (index) => location.replace(addressOf(siblings[Number(index)])),
            String(siblings.indexOf(trial)),
          ),
        ]
      : siblings.map((other) =>
          tab(`trial-${other.trial}`, badge(other, `#${other.trial}`), addressOf(other), other === trial && !wantsDiff),
        );
  const transcript = transcriptOf(trial);
  const exhibit = exhibited.get(trial);
  const conversation = () => [exhibit && remedyOf(exhibit), ...(transcript ? prompts(transcript) : []), ...chat(trial)];
  const source = transcript?.file && `${transcript.file}${transcript.line ? `:${transcript.line}` : ""}`;
  return [
    el("header.stack", [
      el("div.spread", [
        el("div", [
          el("h2", [trial.scenario, " ", badge(trial), " ", regressionBadge(trial)], { id: "trial-title" }),
          el("p.soft.small", [transcript?.name, source].filter(Boolean).join(" · ")),
        ]),
        el("div.row.actions", [
          ...neighbours(trial, view),
          el("button", "Copy link", { click: copyLink }),
          el("button", "Close", { id: "close", click: () => dialog.close() }),
        ]),
      ]),
      cells.length > 1 && el("div.row", variants),
      (diff || siblings.length > 1) &&
        el(
          "div.row",
          [
            siblings.length > 1 ? numbers : [],
            (siblings.length === 1 || siblings.length > MOST_TRIAL_BUTTONS) &&
              tab("view-chat", "Conversation", addressOf(trial), !wantsDiff),
            diff &&
              tab(
                "view-diff",
                `Side by side with ${diff.a === name ? diff.b : diff.a}`,
                addressOf(trial, "diff"),
                wantsDiff,
              ),
          ].flat(),
        ),
    ]),
    el("div.stack", diff && wantsDiff ? difference(diff, trial.scenario) : conversation(), {
      id: "conversation",
      tabindex: "-1",
    }),
  ];
}

/** @param {URLSearchParams} place */
function missing(place) {
  const words = `This report has no trial ${place.get("trial") ?? 1} of ${place.get("scenario")} under the variant ${place.get("variant") ?? overview.columns[0].name}.`;
  return [
    el("header.spread", [
      el("h2", "No such trial", { id: "trial-title" }),
      el("button", "Close", { click: () => dialog.close() }),
    ]),
    el("div", words, { id: "conversation", tabindex: "-1" }),
  ];
}

/** Shows the trial that the address names, if any. @param {boolean} [isNewEntry] */
export function followAddress(isNewEntry) {
  const place = address();
  if (!place.has("scenario")) return dialog.close();
  const trial = trialAt(place);
  const focused = dialog.open && document.activeElement?.id;
  hasOwnEntry = dialog.open ? hasOwnEntry : Boolean(isNewEntry);
  fill(dialog, trial ? panel(trial, place.get("view") === "diff") : missing(place));
  if (!dialog.open) dialog.showModal();
  // Not the Close button, which Space would press when the reader means to scroll.
  document.getElementById(focused || "conversation")?.focus({ preventScroll: true });
  dialog.scrollTop = 0;
  const sought = CSS.escape(place.get("kind") ?? place.get("status") ?? "none");
  const header = /** @type {HTMLElement} */ (dialog.firstElementChild);
  dialog.style.setProperty("--header", `${getComputedStyle(header).position === "sticky" ? header.offsetHeight : 0}px`);
  const first = [
    `[data-call="${CSS.escape(place.get("call") ?? "none")}"]`,
    `[data-kind="${sought}"]`,
    ".diverges",
    ".finding.bad",
    "[data-kind=unclear]",
    ".finding.warn",
  ]
    .map((selector) => dialog.querySelector(selector))
    .find(Boolean);
  if (!(first instanceof HTMLElement) || first.getBoundingClientRect().bottom <= innerHeight) return;
  first.scrollIntoView({ block: "center" });
  // The next Tab goes on from here, unless the reader is using the buttons above.
  first.tabIndex = -1;
  if (!focused || focused === "conversation") first.focus({ preventScroll: true });
}

dialog.addEventListener("close", () => {
  if (dialog.open || !address().has("scenario")) return;
  if (hasOwnEntry) history.back();
  else forgetTrial();
});
dialog.addEventListener("click", ({ target, clientX }) => {
  if (target === dialog && clientX < dialog.getBoundingClientRect().left) dialog.close();
});
