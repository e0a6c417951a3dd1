import { STANDINGS, addressOf, badge, complaint, gravest, overview, rank, scenarios, standing, trials } from "./data.js";
import { count, el, fill, picker, spaced, table } from "./dom.js";

/** Rows are added on request, so that 10,000 scenarios open as fast as ten. */
const PAGE = 100;
const collator = new Intl.Collator("en", { numeric: true });

/** @param {Trial[]} cell */
function gridCell(cell) {
  if (cell.length === 0) return el("td.soft", "–", { title: "not run" });
  const worst = gravest(cell);
  const passes = cell.filter((trial) => trial.status === "passed").length;
  const words = cell.length > 1 ? `${STANDINGS[standing(worst)][1]} · ${passes}/${cell.length} pass` : undefined;
  const why = overview.columns.length <= 2 && el("span.small.soft.clamp", complaint(worst));
  const label = `${worst.scenario}, ${overview.columns[worst.column].name}: ${STANDINGS[standing(worst)][1]}`;
  return el("td", el("div.brief", [el("a", badge(worst, words), { href: addressOf(worst), "aria-label": label, title: complaint(worst) }), why]));
}

/** The arrow keys move between the grid's cells. @param {Event} event */
function moveFocus(event) {
  const { key, target } = /** @type {KeyboardEvent} */ (event);
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[key];
  const cell = /** @type {HTMLElement} */ (target).closest("td");
  const row = cell?.closest("tr");
  if (!move || !cell || !row) return;
  const rows = row.closest("table")?.rows;
  for (let steps = 1; steps < PAGE; steps++) {
    const link = rows?.[row.rowIndex + steps * move[0]]?.cells[cell.cellIndex + steps * move[1]]?.querySelector("a");
    if (link) {
      event.preventDefault();
      return link.focus();
    }
  }
}

export function grid() {
  const wanted = { words: "", status: "", tag: "", kind: "" };
  const rows = [...scenarios].map(([id, cells]) => ({ id, cells, all: cells.flat(), worst: rank(gravest(cells.flat())) }));
  rows.sort((a, b) => a.worst - b.worst || collator.compare(a.id, b.id));
  const [body, tally] = [el("div.stack", "", { keydown: moveFocus }), el("span.soft.small", "", { "aria-live": "polite" })];

  const differs = (/** @type {Trial[]} */ all) => all.some((trial) => trial.status !== all[0].status);
  const fits = (/** @type {Trial} */ trial) =>
    ["", "differs", trial.status, standing(trial)].includes(wanted.status) &&
    (!wanted.tag || trial.tags.includes(wanted.tag)) &&
    (!wanted.kind || trial.findings.some(({ kind }) => kind === wanted.kind)) &&
    (!wanted.words || [trial.scenario, trial.error ?? "", ...trial.tags, ...trial.findings.map(({ message }) => message)].some((text) => text.toLowerCase().includes(wanted.words)));
  const draw = (/** @type {number} */ shown) => {
    const found = rows.filter(({ all }) => all.some(fits) && (wanted.status !== "differs" || differs(all)));
    const lines = found.slice(0, shown).map(({ id, cells }) => el("tr", [el("th", id, { scope: "row" }), cells.map(gridCell)]));
    const showMore = () => {
      draw(shown + 5 * PAGE);
      body.querySelector("tbody")?.rows[shown]?.querySelector("a")?.focus();
    };
    fill(tally, found.length === rows.length ? count(rows.length, "scenario") : `${found.length} of ${count(rows.length, "scenario")}`);
    fill(body, [
      found.length > 0 ? table("table.grid", ["scenario", ...overview.columns.map(({ name }) => name)], lines) : el("p.soft", "No scenario fits these filters."),
      found.length > shown && el("button", "Show more", { click: showMore }),
    ]);
  };
  const set = (/** @type {keyof typeof wanted} */ name) => (/** @type {string} */ value) => {
    wanted[name] = value;
    draw(PAGE);
  };
  const among = (/** @type {string[]} */ values) => [...new Set(values)].sort().map((value) => /** @type {[string, string]} */ ([value, spaced(value)]));
  const present = new Set(trials.flatMap((trial) => [standing(trial), trial.status]));
  const statuses = Object.entries(STANDINGS).filter(([name]) => present.has(/** @type {Standing} */ (name)));
  const search = (/** @type {Event} */ event) => set("words")(/** @type {HTMLInputElement} */ (event.target).value.trim().toLowerCase());
  draw(PAGE);
  return el("section.card.stack", [
    el("div.spread", [el("h2", "Scenarios"), tally]),
    el("div.row", [
      el("input", "", { id: "search", type: "search", placeholder: "Search (press /)", "aria-label": "Search scenarios and findings", input: search }),
      picker("Status", [["", "any status"], ...statuses.map(([name, [, words]]) => /** @type {[string, string]} */ ([name, words])), ["differs", "mixed results"]], set("status")),
      picker("Tag", [["", "any tag"], ...among(trials.flatMap(({ tags }) => tags))], set("tag")),
      picker("Finding", [["", "any finding"], ...among(trials.flatMap(({ findings }) => findings.map(({ kind }) => kind)))], set("kind")),
    ]),
    body,
  ], { id: "scenarios" });
}
