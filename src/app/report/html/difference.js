import { findingNote, json, outcomeChip } from "./chat.js";
import { asJson, diffs, overview, scenarios } from "./data.js";
import { count, el, indented, spaced, table } from "./dom.js";

/** So many unchanged characters stand on each side of a change, where room is short. */
const CONTEXT = 50;

/** The ends of an unchanged stretch that touch a change. @param {string} text @param {boolean} isFirst @param {boolean} isLast */
function context(text, isFirst, isLast) {
  if (text.length < 3 * CONTEXT) return text;
  const start = isFirst ? "" : text.slice(0, CONTEXT).replace(/\s\S*$/, "");
  const end = isLast ? "" : text.slice(-CONTEXT).replace(/^\S*\s/, "");
  return `${start} … ${end}`.trimStart();
}

/** @param {Edit[]} edits @param {typeof context} [shown] what to show of an unchanged stretch */
function editList(edits, shown = (text) => text) {
  const words = (/** @type {Edit} */ edit) =>
    edit.words.map(({ kept, removed, added }, index) => {
      if (kept !== undefined) return shown(kept, index === 0, index === edit.words.length - 1);
      return removed === undefined ? el("ins", added) : el("del", removed);
    });
  const items = edits.map((edit) =>
    el("li", [el("p.soft.small", edit.what.replaceAll("`", "")), el("p.edit", words(edit))]),
  );
  if (edits.length === 0) return el("p.soft", "Nothing in the prompt, tools, model or rules.");
  const rest =
    items.length > 3 &&
    el("details", [el("summary", count(items.length - 2, "more edit")), el("ul.list", items.slice(2))]);
  return el("div", [el("ul.list", rest ? items.slice(0, 2) : items), rest]);
}

export function editsSection() {
  const entry = (/** @type {Diff} */ diff) =>
    el(
      "details",
      [
        el("summary", [el("b", `${diff.a} → ${diff.b}`), el("span.soft", ` · ${count(diff.edits.length, "edit")}`)]),
        editList(diff.edits),
      ],
      diffs.length === 1 ? { open: "" } : {},
    );
  return diffs.length > 0 && el("section.card.stack", [el("h2", "What was changed"), diffs.map(entry)]);
}

/** When a call came, and with what consent. @param {NonNullable<Row["a"]>} line */
function timing(line) {
  if (line.type !== "call") return "";
  return `turn ${line.turn}${line.answers ? ` after ${count(line.answers, "answer")}` : ""}${line.consent ? `, ${line.consent}` : ""}`;
}

/** @param {Line} line */
function speaker(line) {
  if (line.type === "customer") return line.by_model ? "customer · written by a model" : "customer";
  if (line.type === "end") return "verdict";
  return `step ${line.step} · ${"internal" in line ? "model, not shown to the customer" : line.type}`;
}

/** The row at which each of a side's findings stands: the last of its step, or else the end. @param {Row[]} rows @param {"a" | "b"} side */
function findingsByRow(rows, side) {
  const end = rows.findLast((row) => row[side]?.type === "end");
  const ending = end?.[side];
  const rowOf = (/** @type {Finding} */ { step }) =>
    rows.findLast((row) => {
      const line = row[side];
      return line && "step" in line && line.step === step;
    }) ?? end;
  return {
    hasFailed: ending?.type === "end" && ending.status !== "passed",
    at: Map.groupBy(ending?.type === "end" ? ending.findings : [], rowOf),
  };
}

/** What differs is red on a side that failed, and neutral on one that passed. @param {Row} row @param {"a" | "b"} side @param {ReturnType<typeof findingsByRow>} found */
function sideCell(row, side, found) {
  const line = row[side];
  if (!line) return el("td");
  const differs = !["same", "reworded"].includes(row.change);
  const sign = { same: "", reworded: "≈ " }[row.change] ?? (side === "a" ? "− " : "+ ");
  const who = el("span.who", sign + speaker(line));
  const findings = (found.at.get(row) ?? []).slice(0, 4).map(findingNote);
  const cell = (/** @type {import("./dom.js").Content} */ content) =>
    el(
      differs && line.type !== "end" ? `td.${found.hasFailed ? "failing" : "differing"}` : "td",
      el("div.stack.tight", [who, content, findings].flat(2)),
    );
  switch (line.type) {
    case "call": {
      const changed = (row.arguments ?? []).map((argument) =>
        el("code", el("b", `${argument.key}: ${argument[side] === undefined ? "(absent)" : asJson(argument[side])}`)),
      );
      const result =
        row.change !== "same" &&
        el("div", [
          row.other_result && el("b.warn.small", "same call, other result"),
          el("pre.result", indented(line.result) || "(blank)"),
        ]);
      const moved = row.a && row.b && timing(row.a) !== timing(row.b) && el("b", timing(line));
      return cell([
        el("code", [el("b", line.tool), " ", json(line.arguments), " ", outcomeChip(line, line.consent)]),
        moved,
        changed,
        result,
      ]);
    }
    case "end":
      return cell(
        el(line.status === "passed" ? "b.good" : "b.bad", line.status === "passed" ? "✓ passed" : "✗ failed"),
      );
    default:
      return cell(el("p.edit", line.text));
  }
}

/** How often each side passed, broke off and acted without consent. @param {Diff} diff @param {string} scenario */
function tallies(diff, scenario) {
  const sides = [diff.a, diff.b].map(
    (label) => scenarios.get(scenario)?.[overview.columns.findIndex(({ name }) => name === label)] ?? [],
  );
  const figures = sides.map((side) => [
    side.filter(({ status }) => status === "passed").length,
    side.filter(({ status }) => status === "error").length,
    side.flatMap(({ consents }) => consents).filter(({ consent }) => consent === "unconfirmed").length,
    side.flatMap(({ consents }) => consents).filter(({ consent }) => consent === "blocked").length,
  ]);
  const row = (/** @type {Trial[]} */ side, /** @type {number} */ index) =>
    el("tr", [
      el("th", [diff.a, diff.b][index], { scope: "row" }),
      [side.length, ...figures[index]].map((figure) => el("td", figure)),
    ]);
  return {
    areJudged: sides.every((side) => side.some(({ status }) => status !== "error")),
    areEqual: figures[0].every((figure, index) => figure * sides[1].length === figures[1][index] * sides[0].length),
    card: el(
      "section.card",
      table("table.numbers", ["", "trials", "passed", "errors", "unconfirmed calls", "blocked calls"], sides.map(row)),
    ),
  };
}

/** Two conversations side by side, below the edit that caused the difference. @param {Diff} diff @param {string} scenario */
export function difference(diff, scenario) {
  const cause = el("section.card.stack.cause", [el("h3", "What was changed"), editList(diff.edits, context)]);
  const changed = diff.scenarios.find((candidate) => candidate.scenario === scenario);
  const { areJudged, areEqual, card } = tallies(diff, scenario);
  if (!areJudged) return [cause, card, el("p.warn", "Not compared: one side has no trial that could be judged.")];
  const unevenly =
    !areEqual &&
    (!changed || changed.kind === "reworded") &&
    el("p.warn", "The sides differ in how often each behaviour came. Open the trials to see them.");
  if (!changed?.rows.length) {
    const why = changed
      ? "Too many scenarios differ for the page to align them all. `harness diff` has this one."
      : "The two sides show the same behaviours here.";
    return [cause, card, unevenly || el("p.soft", why)];
  }
  const marker = () => el("tr.diverges", el("td.warn", "▼ first divergence", { colspan: "2" }));
  const ofA = findingsByRow(changed.rows, "a");
  const ofB = findingsByRow(changed.rows, "b");
  const rows = changed.rows.flatMap((row) => [
    ...(row.diverges ? [marker()] : []),
    el("tr", [sideCell(row, "a", ofA), sideCell(row, "b", ofB)]),
  ]);
  const head = (/** @type {string} */ name, /** @type {Sample} */ { trial, passes, trials }) =>
    trials > 1 ? `${name} · trial ${trial} · ${passes}/${trials} pass` : name;
  const noise =
    changed.may_be_noise && el("p.soft.small", "The two sides share some behaviour, so this may be sampling noise.");
  const title = unevenly ? "One behaviour that both sides showed" : `What it did: ${spaced(changed.kind)}`;
  return [
    cause,
    !areEqual && card,
    unevenly,
    el("section.card.stack", [
      el("h3", title),
      noise,
      table("table.aligned", [head(diff.a, changed.a), head(diff.b, changed.b)], rows),
    ]),
  ];
}
