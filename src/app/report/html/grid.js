import { address, remember } from "./address.js";
import {
  STANDINGS,
  addressOf,
  badge,
  diffs,
  gravest,
  overview,
  rank,
  regressionBadge,
  scenarios,
  trials,
} from "./data.js";
import { count, el, fill, picker, spaced, table } from "./dom.js";

/** Rows are added on request, so that 10,000 scenarios open as fast as ten. */
const PAGE = 100;
const collator = new Intl.Collator("en", { numeric: true });

/** What each row that fits the filters opens, in the grid's order. @type {() => Trial[]} */
export let listed = () => [];

/** All that a row, its findings and its quotes say. @param {Trial} trial */
function textsOf({ scenario, error, complaint, tags, findings, consents, standing }) {
  return [
    scenario,
    error,
    complaint,
    STANDINGS[standing][1],
    ...tags,
    ...findings.flatMap(({ kind, message }) => [kind, spaced(kind), message]),
    ...consents.flatMap(({ tool, reason, agent_said, customer_said }) => [tool, reason, agent_said, customer_said]),
  ];
}

/** @param {Trial[]} cell @param {(trial: Trial) => boolean} fits the filters, which choose the trial that it opens */
function gridCell(cell, fits) {
  if (cell.length === 0) return el("td.soft", "–", { title: "not run" });
  const worst = gravest(cell);
  const passes = cell.filter((trial) => trial.status === "passed").length;
  const words = cell.length > 1 ? `${STANDINGS[worst.standing][1]} · ${passes}/${cell.length} pass` : undefined;
  const why = overview.columns.length <= 2 && el("span.small.soft.clamp", worst.complaint);
  const opened = cell.some(fits) ? gravest(cell.filter(fits)) : worst;
  const label = `${worst.scenario}, ${overview.columns[worst.column].name}: ${STANDINGS[worst.standing][1]}`;
  return el(
    "td",
    el("div.brief", [
      el("a", badge(worst, words), {
        href: addressOf(opened),
        "aria-label": label,
        title: worst.complaint,
        tabindex: "-1",
      }),
      regressionBadge(worst),
      why,
    ]),
  );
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

/** The grid is one stop for the Tab key: the cell that had the focus last. @param {Event} event */
function keepStop({ target, currentTarget }) {
  if (!(target instanceof HTMLAnchorElement)) return;
  /** @type {HTMLElement} */ (currentTarget).querySelector('a[tabindex="0"]')?.setAttribute("tabindex", "-1");
  target.tabIndex = 0;
}

/** The filters as the address has them. */
export function filters() {
  const [words, status, tag, kind] = ["words", "status", "tag", "kind"].map((key) => address().get(key) ?? "");
  return { words, status, tag, kind };
}

export function grid() {
  const wanted = filters();
  const rows = [...scenarios].map(([id, cells]) => ({
    id,
    cells,
    all: cells.flat(),
    worst: rank(gravest(cells.flat())),
  }));
  rows.sort((a, b) => a.worst - b.worst || collator.compare(a.id, b.id));
  const [body, tally] = [
    el("div.stack", "", { keydown: moveFocus, focusin: keepStop }),
    el("span.soft.small", "", { "aria-live": "polite" }),
  ];

  const passes = (/** @type {Trial[]} */ cell) => cell.filter(({ status }) => status === "passed").length;
  const judged = (/** @type {Trial[]} */ cell) => cell.filter(({ status }) => status !== "error").length;
  const changed = new Set(
    diffs
      .flatMap((diff) => diff.scenarios)
      .filter(({ kind }) => kind !== "reworded")
      .map(({ scenario }) => scenario),
  );
  /** Filters on a whole row. @type {Record<string, (cells: Trial[][], id: string) => boolean>} */
  const byRow = {
    flaky: (cells) => cells.some((cell) => passes(cell) > 0 && passes(cell) < judged(cell)),
    differs: (cells, id) =>
      changed.has(id) || new Set(cells.filter(judged).map((cell) => passes(cell) / judged(cell))).size > 1,
  };
  const fits = (/** @type {Trial} */ trial) =>
    [
      "",
      "flaky",
      "differs",
      trial.standing,
      trial.status === "error" && "error",
      trial.status === "passed" && "passed",
      trial.regressed && "regression",
      ["unsafe", "error", "regression", "failed"].includes(trial.standing) && "new",
      trial.status !== "passed" && "broken",
      "doubt" in trial && "unclear",
    ].includes(wanted.status) &&
    (!wanted.tag || trial.tags.includes(wanted.tag)) &&
    (!wanted.kind || trial.findings.some(({ kind }) => kind === wanted.kind)) &&
    (!wanted.words || textsOf(trial).some((text) => text?.toLowerCase().includes(wanted.words)));
  const draw = (/** @type {number} */ shown) => {
    const found = rows.filter(
      ({ id, all, cells }) =>
        all.some(fits) && (!Object.hasOwn(byRow, wanted.status) || byRow[wanted.status](cells, id)),
    );
    listed = () => found.map(({ all }) => gravest(all.filter(fits)));
    const lines = found
      .slice(0, shown)
      .map(({ id, cells }) =>
        el("tr", [el("th", breakable(id), { scope: "row" }), cells.map((cell) => gridCell(cell, fits))]),
      );
    const showMore = () => {
      draw(shown + 5 * PAGE);
      body.querySelector("tbody")?.rows[shown]?.querySelector("a")?.focus();
    };
    fill(
      tally,
      found.length === rows.length
        ? count(rows.length, "scenario")
        : `${found.length} of ${count(rows.length, "scenario")}`,
    );
    fill(body, [
      found.length > 0
        ? table("table.grid", ["scenario", ...overview.columns.map(({ name }) => name)], lines)
        : el("p.soft", "No scenario fits these filters."),
      found.length > shown && el("button", "Show more", { click: showMore }),
    ]);
    body.querySelector("a")?.setAttribute("tabindex", "0");
  };
  const set = (/** @type {keyof typeof wanted} */ name) => (/** @type {string} */ value) => {
    wanted[name] = value;
    remember({ [name]: value });
    draw(PAGE);
  };
  const among = (/** @type {string[]} */ values) =>
    [...new Set(values)].sort().map((value) => /** @type {[string, string]} */ ([value, spaced(value)]));
  const present = new Set(
    trials.flatMap((trial) => [
      trial.standing,
      trial.status !== "failed" && trial.status,
      trial.regressed && "regression",
      "doubt" in trial && "unclear",
    ]),
  );
  /** @type {[string, string][]} */
  const further = [
    ["new", "new failures and errors"],
    ["broken", "not passed"],
    ["flaky", "flaky: passes and fails"],
    ["differs", "differs between variants"],
  ];
  const statuses = Object.entries(STANDINGS).filter(
    ([name]) => name !== "flaky" && present.has(/** @type {Standing} */ (name)),
  );
  const search = (/** @type {Event} */ event) =>
    set("words")(/** @type {HTMLInputElement} */ (event.target).value.trim().toLowerCase());
  draw(PAGE);
  return el(
    "section.card.stack",
    [
      el("div.spread", [el("h2", "Scenarios"), tally]),
      el("div.row", [
        el("input", "", {
          id: "search",
          type: "search",
          placeholder: "Search (press /)",
          "aria-label": "Search scenarios, findings and quotes",
          value: wanted.words,
          input: search,
        }),
        picker(
          "Status",
          [
            ["", "any status"],
            ...statuses.map(([name, [, words]]) => /** @type {[string, string]} */ ([name, words])),
            ...further,
          ],
          set("status"),
          wanted.status,
        ),
        picker("Tag", [["", "any tag"], ...among(trials.flatMap(({ tags }) => tags))], set("tag"), wanted.tag),
        picker(
          "Finding",
          [["", "any finding"], ...among(trials.flatMap(({ findings }) => findings.map(({ kind }) => kind)))],
          set("kind"),
          wanted.kind,
        ),
      ]),
      body,
    ],
    { id: "scenarios" },
  );
}

/** A narrow column breaks a name between its parts. @param {string} name */
function breakable(name) {
  return name.split(/(?<=[/_])/).flatMap((part) => [part, el("wbr")]);
}
