import { addressWith, remember } from "./address.js";
import { addressOf, badge, gravest, isAudit, overview, rank, regressionBadge, scenarios, trials } from "./data.js";
import { count, el, fill, growingList, percent, picker, table } from "./dom.js";

const TITLES = { passed: ["✓ Passed", "good"], failed: ["✗ Failed", "bad"], incomplete: ["! Incomplete", "warn"] };
const isSingle = overview.columns.length === 1;

/** @param {Verdict["status"]} status @param {number} unclear */
function titleOf(status, unclear) {
  return status === "passed" && unclear > 0
    ? [`? ${count(unclear, "call")} to review, and no failure`, "warn"]
    : TITLES[status];
}

export function heading() {
  const { status, reason, columns, suite } = overview;
  const sides = columns.filter((column) => column.verdict);
  const ownTitle =
    overview.experiment?.title ??
    (sides.length > 0 &&
      `Comparison of ${sides.length > 2 ? count(sides.length, "side") : sides.map(({ name }) => name).join(" and ")}`);
  const unclear = columns.reduce((sum, { summary }) => sum + summary.unclear, 0);
  const [title, tone] = ownTitle ? [ownTitle, "plain"] : titleOf(status, unclear);
  const ofSide = (/** @type {Column} */ { name, summary, verdict: own = { status } }) =>
    el("p", [
      el("b", `${name}: `),
      el(`b.${titleOf(own.status, summary.unclear)[1]}`, titleOf(own.status, summary.unclear)[0]),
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

/** The grid with this filter alone. @param {string} status */
function filterAddress(status) {
  return addressWith({ status, words: "", tag: "", kind: "" });
}

/** @param {Trial[]} some @param {number} most @param {string} status the filter that shows them all */
function trialList(some, most, status) {
  const item = (/** @type {Trial} */ trial) =>
    el("li.brief", [
      badge(trial),
      regressionBadge(trial),
      el("a", trial.scenario, { href: addressOf(trial) }),
      !isSingle && el("span.small", overview.columns[trial.column].name),
      el("span.small.soft.clamp", trial.complaint, { title: trial.complaint }),
    ]);
  const words = `and ${(some.length - most).toLocaleString("en")} more, in the grid`;
  const more = some.length > most && el("li.small", el("a", words, { href: filterAddress(status) }));
  return el("ul.list", [some.slice(0, most).map(item), more]);
}

/** The gravest trial of each scenario and column. */
const cases = [...scenarios.values()]
  .flat()
  .filter((cell) => cell.length > 0)
  .map(gravest);

export function danger() {
  const calls = overview.columns.reduce((sum, { summary }) => sum + summary.unconfirmed, 0);
  const unsafe = cases.filter((trial) => trial.standing === "unsafe");
  return (
    calls > 0 &&
    el("section.card.alarm.stack", [
      el(
        "h2.bad",
        `⚠ ${count(calls, "destructive call")} without consent, in ${count(new Set(unsafe.map(({ scenario }) => scenario)).size, "scenario")}`,
      ),
      trialList(unsafe, 3, "unsafe"),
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

export function breakage() {
  const broken = cases.filter((trial) => trial.status !== "passed").sort((a, b) => rank(a) - rank(b));
  const isOld = (/** @type {Trial} */ { standing }) => standing === "known" || standing === "flaky";
  const news = broken.filter((trial) => trial.standing !== "unsafe" && !isOld(trial));
  const among = (/** @type {Standing} */ name) => broken.filter((trial) => trial.standing === name).length;
  const total = (/** @type {"regressed" | "improved"} */ key) =>
    overview.columns.reduce((sum, column) => sum + column[key], 0);
  /** Each with its filter. @type {[number, string, string][]} */
  const counts = [
    [total("regressed"), "regression", "regression"],
    [among("failed"), "failure", "failed"],
    [among("error"), "error", "error"],
    [among("flaky"), "flaky scenario", "flaky"],
    [among("known"), "known failure", "known"],
  ];
  const links = counts
    .filter(([number]) => number > 0)
    .map(([number, noun, status]) => el("a", count(number, noun), { href: filterAddress(status) }));
  return el("section.card.stack", [
    el("div.spread", [
      el("h2", "What broke?"),
      el("div.row.small", [links, total("improved") > 0 && el("span.good", `${total("improved")} improved`)]),
    ]),
    news.length > 0
      ? trialList(news, 4, "new")
      : el("p.soft", among("unsafe") > 0 ? "Nothing else is new." : broken.length > 0 ? "Nothing new." : "Nothing."),
    overview.unreadable.map((problem) => el("p.warn.small", `! ${problem}`)),
  ]);
}

/** Each call whose consent is unclear, with the words that it rests on. */
export function review() {
  const calls = trials.flatMap((trial) =>
    trial.consents.filter(({ consent }) => consent === "unclear").map((record) => ({ trial, record })),
  );
  if (calls.length === 0) return null;
  const item = (/** @type {(typeof calls)[0]} */ { trial, record }) =>
    el("li.stack.tight", [
      el("div.row", [
        el("a", `${trial.scenario} #${trial.trial}`, { href: addressOf(trial, "", record.call) }),
        el("code", record.tool),
        el("span.small.soft", record.reason),
      ]),
      el("p.quote.small", [el("b", "Agent: "), record.agent_said || "(nothing)"]),
      el("p.quote.small", [el("b", "Customer: "), record.customer_said || "(nothing)"]),
    ]);
  return el(
    "section.card.stack",
    [el("h2", `${count(calls.length, "call")} with unclear consent, to review`), growingList(calls, 5, item)],
    { id: "review" },
  );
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
