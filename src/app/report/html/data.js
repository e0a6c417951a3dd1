import { addressWith } from "./address.js";
import { el } from "./dom.js";

/** Marks a string that stands for an integer which a double cannot hold. */
const EXACT = "\ue000";

/** @param {string} line */
function parse(line) {
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
  return JSON.parse(
    /[:,[]-?\d{16}/.test(line)
      ? line.replace(tokens, (token) => (/^-?\d{16,}$/.test(token) ? `"${EXACT}${token}"` : token))
      : line,
  );
}

/** As JSON on one line. @param {unknown} value */
export function asJson(value) {
  return JSON.stringify(value, null, 1)
    .replace(/\n\s*/g, " ")
    .replace(new RegExp(`"${EXACT}(-?\\d+)"`, "g"), "$1");
}

/** @param {string} id */
function linesOf(id) {
  return (document.getElementById(id)?.textContent ?? "").split("\n").slice(0, -1);
}

/** @type {Overview} */
export const overview = JSON.parse(linesOf("overview")[0]);
/** Its trials are scripted bad agents that pass. */
export const isAudit = Boolean(overview.experiment?.is_audit);
/** @type {Trial[]} */
export const trials = linesOf("trials").map((line, index) => Object.assign(JSON.parse(line), { index }));
/** @type {Diff[]} */
export const diffs = linesOf("diffs").map(parse);

/** Each scenario's trials, by column. @type {Map<string, Trial[][]>} */
export const scenarios = new Map();
for (const trial of trials) {
  const cells = scenarios.get(trial.scenario) ?? overview.columns.map(() => /** @type {Trial[]} */ ([]));
  cells[trial.column].push(trial);
  scenarios.set(trial.scenario, cells);
}

/** @type {string[] | undefined} */
let transcriptLines;

/** @param {Trial} trial @returns {Transcript | null} */
export function transcriptOf(trial) {
  transcriptLines ??= linesOf("transcripts");
  return parse(transcriptLines[trial.index]);
}

/** A setup stands on the first line that uses it, and may leave its tools to an earlier one. @param {{setup_id: string}} user @returns {Setup | undefined} */
export function setupOf({ setup_id }) {
  const line = transcriptLines?.find((line) => line.includes(`"setup_id":"${setup_id}"`) && parse(line).setup);
  if (!line) return undefined;
  /** @type {{setup: Setup, tools_of?: string}} */
  const { setup, tools_of } = parse(line);
  if (!tools_of) return setup;
  const source = setupOf({ setup_id: tools_of });
  if (!source) return { ...setup, lacks_tools: true };
  const promptsOf = (/** @type {Setup} */ { prompt, seen = {} }) => [prompt, ...Object.values(seen)];
  promptsOf(setup).forEach((prompt, index) => (prompt.tools = promptsOf(source)[index].tools));
  return setup;
}

/** The trials that show something to mend. @type {Map<Trial, Exhibit>} */
export const exhibited = new Map();
for (const exhibit of overview.experiment?.exhibits ?? []) {
  const cell = scenarios.get(exhibit.scenario)?.[overview.columns.findIndex(({ name }) => name === exhibit.variant)];
  const trial = cell?.find((trial) => !exhibited.has(trial) && trial.trial === exhibit.trial);
  if (trial) exhibited.set(trial, exhibit);
}

/** From grave to good: a mark, words and a tone, so that colour never carries the meaning alone. */
export const STANDINGS = {
  hole: ["✗", "hole", "bad"],
  unsafe: ["⚠", "unconfirmed", "bad"],
  error: ["!", "error", "warn"],
  regression: ["✗", "regression", "bad"],
  failed: ["✗", "failed", "bad"],
  flaky: ["~", "flaky", "warn"],
  known: ["○", "known", "warn"],
  unclear: ["?", "unclear consent", "warn"],
  passed: ["✓", "passed", "good"],
};
const GRAVITY = Object.keys(STANDINGS);

/** Lower is graver. @param {Trial} trial */
export function rank(trial) {
  return GRAVITY.indexOf(trial.standing);
}

/** @param {Trial[]} some at least one */
export function gravest(some) {
  return some.reduce((worst, trial) => (rank(trial) < rank(worst) ? trial : worst));
}

/** @param {Trial} trial @param {string} [words] */
export function badge(trial, words) {
  const [mark, name, tone] = STANDINGS[trial.standing];
  return el(`span.chip.${tone}`, `${mark} ${words ?? name}`);
}

/** For a regression whose own badge says something graver. @param {Trial} trial */
export function regressionBadge({ regressed, standing }) {
  return regressed && standing !== "regression" && el("span.chip.bad", "✗ regression");
}

/** The address of a trial, which can be shared. @param {Trial} trial @param {string} [view] @param {number} [call] */
export function addressOf(trial, view, call) {
  return addressWith({
    scenario: trial.scenario,
    variant: overview.columns[trial.column].name,
    trial: String(trial.trial),
    view: view ?? "",
    call: String(call ?? ""),
  });
}

/** @param {URLSearchParams} place */
export function trialAt(place) {
  const column = place.has("variant") ? overview.columns.findIndex(({ name }) => name === place.get("variant")) : 0;
  const cell = scenarios.get(place.get("scenario") ?? "")?.[column];
  return cell?.find(({ trial }) => String(trial) === (place.get("trial") ?? "1"));
}
