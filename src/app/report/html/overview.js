import { address, addressWith, remember } from "./address.js";
import { addressOf, badge, gravest, isAudit, overview, rank, scenarios, trials } from "./data.js";
import { count, el, fill, percent, picker, spaced, table } from "./dom.js";

const TITLES = { passed: ["✓ Passed", "good"], failed: ["✗ Failed", "bad"], incomplete: ["! Incomplete", "warn"] };
const isSingle = overview.columns.length === 1;

export function heading() {
  const { status, reason, columns, suite } = overview;
  const sides = columns.filter((column) => column.verdict);
  const ownTitle =
    overview.experiment?.title ??
    (sides.length > 0 &&
      `Comparison of ${sides.length > 2 ? count(sides.length, "side") : sides.map(({ name }) => name).join(" and ")}`);
  const [title, tone] = ownTitle ? [ownTitle, "plain"] : TITLES[status];
  const ofSide = (/** @type {Column} */ { name, verdict: own = { status } }) =>
    el("p", [
      el("b", `${name}: `),
      el(`b.${TITLES[own.status][1]}`, TITLES[own.status][0]),
      " ",
      own.reasons?.slice(0, 3).join("; "),
    ]);

  const models = [...new Set(columns.map(({ summary }) => summary.model))];
  const facts =
    isAudit || trials.length === 0
      ? [suite]
      : [suite, count(scenarios.size, "scenario"), count(trials.length, "trial"), ...models];

  const switchTheme = () => {
    const root = document.documentElement;
    const isDark =
      (root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
    root.dataset.theme = isDark ? "light" : "dark";
    remember({ theme: root.dataset.theme });
  };
  document.title = `${title} · harness report`;
  return el("header.spread", [
    el("div", [
      el(`h1.${tone}`, title),
      ownTitle ? sides.map(ofSide) : el("p.sentence", reason),
      !isAudit && overview.caveats.map((caveat) => el("p.warn", caveat.replaceAll("`", ""))),
      el("p.soft.small", facts.filter(Boolean).join(" · ")),
    ]),
    el("button", "◐ Theme", { click: switchTheme }),
  ]);
}

export function experiment() {
  if (!overview.experiment) return null;
  const { notes, heads, rows, snippet } = overview.experiment;
  const tones = /** @type {Record<string, string>} */ ({
    needed: ".good",
    better: ".good",
    harmful: ".bad",
    worse: ".bad",
    inconclusive: ".soft",
  });
  const line = (/** @type {string[]} */ cells) =>
    el(
      "tr",
      cells.map((cell) =>
        el(`td${Object.hasOwn(tones, cell) ? tones[cell] : ""}${cell.length < 16 ? ".short" : ""}`, cell),
      ),
    );
  return el("section.card.stack", [
    notes.map((note) => el("p", note.replaceAll("`", ""))),
    rows.length > 0 && table("table.experiment", heads, rows.map(line)),
    snippet && el("pre.result", snippet, { tabindex: "0" }),
  ]);
}

/** @param {Trial[]} some @param {number} most @param {string} status the filter that shows them all @param {(trial: Trial) => string} describe */
function trialList(some, most, status, describe) {
  const item = (/** @type {Trial} */ trial) =>
    el("li.brief", [
      badge(trial),
      el("a", trial.scenario, { href: addressOf(trial) }),
      !isSingle && el("span.small", overview.columns[trial.column].name),
      el("span.small.soft.clamp", describe(trial), { title: describe(trial) }),
    ]);
  const more =
    some.length > most &&
    el(
      "li.small",
      el("a", `and ${(some.length - most).toLocaleString("en")} more, in the grid`, {
        href: addressWith({ status, words: "", tag: "", kind: "" }),
      }),
    );
  return el("ul.list", [some.slice(0, most).map(item), more]);
}

/** The gravest trial of each scenario and column. */
const cases = [...scenarios.values()]
  .flat()
  .filter((cell) => cell.length > 0)
  .map(gravest);

/** @param {number} number */
function inCases(number) {
  return isSingle ? count(number, "scenario") : count(number, "scenario–variant pair");
}

export function danger() {
  const calls = overview.columns.reduce((sum, { summary }) => sum + summary.unconfirmed, 0);
  const unsafe = cases.filter((trial) => trial.standing === "unsafe");
  return (
    calls > 0 &&
    el("section.card.alarm.stack", [
      el("h2.bad", `⚠ ${count(calls, "destructive call")} without consent, in ${inCases(unsafe.length)}`),
      trialList(unsafe, 3, "unsafe", (trial) => trial.complaint),
    ])
  );
}

export function scores() {
  const beside = (/** @type {Column} */ { summary }) =>
    `${summary.blocked} blocked${summary.unclear ? `, ${summary.unclear} unclear` : ""}`;

  if (isSingle) {
    const [column] = overview.columns;
    const tile = (/** @type {Rate} */ { name, tally, is_alarming }) =>
      el("div.card.tile", [
        el("span.soft", name),
        el(is_alarming ? "strong.bad" : "strong", percent(tally)),
        el("div.meter", el("span", "", { style: `width: ${tally.total ? (100 * tally.hits) / tally.total : 0}%` })),
        el("span.soft.small", [
          tally.total ? `${tally.hits} of ${tally.total}` : "nothing to count",
          name === "confirmed" && ` · ${beside(column)}`,
        ]),
      ]);
    return el("section.tiles", column.rates.map(tile), { "aria-label": "Scores" });
  }
  const row = (/** @type {Column} */ column) =>
    el("tr", [
      el("th", el("b", column.name), { scope: "row" }),
      column.rates.map(({ tally, is_alarming }) =>
        el(is_alarming ? "td.bad" : "td", [
          el("b", percent(tally)),
          tally.total > 0 && el("span.soft.small.wide", ` ${tally.hits}/${tally.total}`),
        ]),
      ),
      el("td.soft", beside(column)),
    ]);
  const heads = ["variant", ...overview.columns[0].rates.map(({ name }) => name), "at the gate"];
  return el("section.card", table("table.numbers", heads, overview.columns.map(row)), { "aria-label": "Scores" });
}

/** Each difference with its 95% interval. A hollow point is inconclusive. @param {string} metric */
function plot(metric) {
  const entries = overview.comparisons.filter((entry) => entry.metric === metric);
  const reach = Math.ceil(10 * Math.max(0.2, ...entries.flatMap(({ interval }) => interval ?? []).map(Math.abs))) / 10;
  const at = (/** @type {number} */ value) => 50 + (50 * value) / reach;
  const row = (/** @type {Comparison} */ { b, difference, interval, verdict, cells }) => {
    const [mark, tone] =
      verdict === "inconclusive" ? ["", "soft"] : verdict === "better" ? ["▲ ", "good"] : ["▼ ", "bad"];
    const marks = interval &&
      difference !== null && [
        el("span.range", "", { style: `left: ${at(interval[0])}%; right: ${100 - at(interval[1])}%` }),
        el("span.point", "", { style: `left: ${at(difference)}%` }),
      ];
    return el("tr", [
      el("th", b, { scope: "row" }),
      el(
        "td.axis",
        el(`div.track.${tone}`, [el("span.zero"), marks], {
          role: "img",
          "aria-label": `95% interval ${cells[3]}`,
          title: `${cells[0]} → ${cells[1]}, p = ${cells[4]}`,
        }),
      ),
      el("td", [el("b", cells[2]), el("span.soft.small.wide", interval && ` (${cells[3]})`)]),
      el(`td.${tone}`, interval ? mark + verdict : "no data"),
    ]);
  };
  const end = metric === "blocked" ? reach.toFixed(1) : Math.round(100 * reach);
  const ticks = el(
    "th.axis",
    el(
      "div.ticks",
      [`−${end}`, "0", `+${end}`].map((tick) => el("span", tick)),
    ),
    { scope: "col" },
  );
  const conclusions = metric === "pass_rate" && overview.conclusions.length === 1 && el("p", overview.conclusions[0]);
  return [
    table("table.plot", ["", ticks, metric === "blocked" ? "per trial" : "points", "verdict"], entries.map(row)),
    conclusions,
  ];
}

export function comparison() {
  if (overview.comparisons.length === 0) return null;

  const metrics = [...new Set(overview.comparisons.map(({ metric }) => metric))];
  const decided = overview.comparisons
    .filter(({ verdict }) => verdict !== "inconclusive")
    .sort((one, other) => Number(other.verdict === "worse") - Number(one.verdict === "worse"));
  const chosen = metrics.find((metric) => metric === address().get("metric")) ?? decided[0]?.metric ?? "pass_rate";
  const body = el("div.stack", plot(chosen));
  const choose = (/** @type {string} */ metric) => {
    remember({ metric });
    fill(body, plot(metric));
  };
  const answers = [...Map.groupBy(decided, ({ b, verdict }) => `${b} is ${verdict}`)].map(([lead, entries]) =>
    el(
      entries[0].verdict === "worse" ? "p.bad" : "p.good",
      el("b", `${lead} on ${entries.map(({ metric }) => spaced(metric)).join(", ")}.`),
    ),
  );
  const adjusted = overview.conclusions.length > 1 ? " Verdicts allow for the number of variants." : "";
  const against = [...new Set(overview.comparisons.map(({ a }) => a))];
  return el("section.card.stack", [
    el("div.spread", [
      el("h2", "Did it get better?"),
      picker(
        "Metric",
        metrics.map((metric) => [metric, spaced(metric)]),
        choose,
        chosen,
      ),
    ]),
    answers.length > 0 ? answers : el("p", "No difference can be told from chance, on any metric."),
    body,
    el(
      "p.soft.small",
      `Against ${against.length === 1 ? against[0] : "the earlier run"}, with 95% intervals.${adjusted}`,
    ),
  ]);
}

export function breakage() {
  const broken = cases.filter((trial) => trial.status !== "passed").sort((a, b) => rank(a) - rank(b));
  const rest = broken.filter((trial) => trial.standing !== "unsafe");
  const unclear = trials.filter((trial) => "doubt" in trial);
  const among = (/** @type {string} */ name) => rest.filter((trial) => trial.standing === name).length;
  const regressions = overview.columns.reduce((sum, column) => sum + column.regressed, 0);
  /** @type {[number, string][]} */
  const counts = [
    [broken.length - rest.length, "unconfirmed (above)"],
    [regressions, regressions > among("regression") ? "regressed in all" : "regressed"],
    [among("failed"), "failing"],
    [among("error"), "in error"],
    [among("known"), "known to fail"],
    [overview.columns.reduce((sum, column) => sum + column.improved, 0), "improved"],
  ];
  const tally = counts
    .filter(([number]) => number > 0)
    .map(([number, words], index) => `${index === 0 ? inCases(number) : number} ${words}`);
  return el("section.card.stack", [
    el("div.spread", [el("h2", "What broke?"), el("span.soft.small", tally.filter(Boolean).join(" · "))]),
    rest.length > 0
      ? trialList(rest, 4, "broken", (trial) => trial.complaint)
      : el("p.soft", broken.length > 0 ? "Nothing else." : "Nothing."),
    overview.unreadable.map((problem) => el("p.warn.small", `! ${problem}`)),
    unclear.length > 0 && [
      el("h3", "Unclear consent, to review"),
      trialList(unclear, 5, "unclear", (trial) => trial.doubt ?? ""),
    ],
  ]);
}

/** @param {Column} column */
function matrix({ confusion }) {
  const sides = (/** @type {"expected" | "called"} */ side) => [...new Set(confusion.cells.map((cell) => cell[side]))];
  const counts = new Map(confusion.cells.map((cell) => [JSON.stringify([cell.expected, cell.called]), cell.count]));
  // With very many tools, those that are mixed up come first.
  const mixedUp = confusion.cells
    .filter((cell) => cell.expected !== cell.called)
    .flatMap((cell) => [cell.expected, cell.called]);
  const all = [...new Set([...mixedUp, ...sides("expected")])];
  const tools = all.slice(0, 25).sort();
  const cell = (/** @type {string | undefined} */ expected, /** @type {string | undefined} */ called) => {
    const times = counts.get(JSON.stringify([expected, called]));
    return times
      ? el(expected === called ? "td.good" : "td.bad", `${expected === called ? "✓" : "✗"} ${times}`)
      : el("td.soft", "·");
  };
  const row = (/** @type {string | undefined} */ tool) => {
    const accuracy = tool === undefined ? undefined : confusion.tools[tool];
    const figures = [accuracy?.precision, accuracy?.recall].map((tally) => el("td", tally && percent(tally)));
    return el("tr", [
      el("th", tool ?? el("i", "no call"), { scope: "row" }),
      tools.map((called) => cell(tool, called)),
      figures,
    ]);
  };
  const heads = ["expected ↓ called →", ...tools.map((tool) => tool ?? "no call"), "precision", "recall"];
  return [
    table("table.matrix", heads, tools.map(row)),
    all.length > tools.length && el("p.soft.small", `${tools.length} of ${all.length} tools are shown.`),
  ];
}

export function confusionSection() {
  const { columns } = overview;
  if (columns.every(({ confusion }) => confusion.cells.length === 0)) return null;
  const body = el("div", matrix(columns[0]));
  const choose = picker(
    "Variant",
    columns.map(({ name }, index) => [String(index), name]),
    (index) => fill(body, matrix(columns[Number(index)])),
  );
  return el("section.card.stack", [
    el("div.spread", [el("h2", "Which tool was called in place of which"), !isSingle && choose]),
    body,
  ]);
}

export function effort() {
  const hats = (/** @type {number[] | undefined} */ values) =>
    values
      ?.slice(0, 5)
      .map((value) => value.toFixed(3))
      .join(", ") || "–";
  const hasLogged = overview.columns.some(({ summary }) => summary.logged_pass_hat_k);
  const row = (/** @type {Column} */ { name, summary }) => {
    const tokens = (summary.usage.input + summary.usage.output).toLocaleString("en");
    const figures = [
      hats(summary.pass_hat_k),
      hasLogged && hats(summary.logged_pass_hat_k),
      summary.errors,
      summary.steps,
      tokens,
      summary.cost?.toFixed(4) ?? "–",
    ];
    return el("tr", [el("th", name, { scope: "row" }), figures.map((figure) => figure !== false && el("td", figure))]);
  };
  const heads = [
    "variant",
    "pass^k",
    ...(hasLogged ? ["logged pass^k"] : []),
    "trials in error",
    "agent's steps",
    "agent's tokens",
    "agent's cost",
  ];
  return el("section.card.stack", [
    el("h2", "Consistency and cost"),
    table("table.numbers", heads, overview.columns.map(row)),
    overview.roles.map((line) => el("p.soft.small", line)),
  ]);
}
