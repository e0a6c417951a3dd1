import { address, addressWith, remember } from "./address.js";
import { diffs, overview } from "./data.js";
import { count, el, fill, picker, spaced, table } from "./dom.js";

/** The test gives no verdict on fewer scenarios. */
const FEWEST_FOR_A_VERDICT = 6;

/** What can truly be said where no metric has a verdict. */
function withoutVerdict() {
  const compared = overview.comparisons.filter(({ scenarios }) => scenarios > 0);
  if (compared.length === 0) return "Nothing could be compared: no scenario was judged on both sides.";
  const moved = compared.filter(({ difference }) => difference);
  if (moved.length === 0) return "The sides have the same scores.";
  const most = Math.max(...compared.map(({ scenarios }) => scenarios));
  const lead =
    most < FEWEST_FOR_A_VERDICT
      ? `No verdict is possible on ${count(most, "scenario")}`
      : "No difference is beyond chance";
  const changes = moved
    .slice(0, 4)
    .map(
      ({ b, metric, cells }) =>
        `${overview.conclusions.length > 1 ? `${b}, ` : ""}${spaced(metric)} ${cells[0]} → ${cells[1]}`,
    );
  return `${lead}. What moved: ${changes.join("; ")}.`;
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
  const isConcluded = metric === "pass_rate" && overview.conclusions.length === 1 && entries[0].scenarios > 0;
  const conclusions = isConcluded && el("p", overview.conclusions[0]);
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
  const chosen =
    metrics.find((metric) => metric === address().get("metric")) ??
    decided[0]?.metric ??
    overview.comparisons.find(({ difference }) => difference)?.metric ??
    "pass_rate";
  const changed = new Set(
    diffs
      .flatMap(({ scenarios }) => scenarios)
      .filter(({ kind }) => kind !== "reworded")
      .map(({ scenario }) => scenario),
  );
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
    answers.length > 0 ? answers : el("p", withoutVerdict()),
    overview.left_out.slice(0, 3).map((sentence) => el("p.warn.small", sentence)),
    body,
    el("p.soft.small", [
      `Against ${against.length === 1 ? against[0] : "the earlier run"}, with 95% intervals.${adjusted} `,
      changed.size > 0 &&
        el("a", `Behaviour differs in ${count(changed.size, "scenario")}.`, {
          href: addressWith({ status: "differs", words: "", tag: "", kind: "" }),
        }),
    ]),
  ]);
}
