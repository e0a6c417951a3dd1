import { asJson, transcriptOf } from "./data.js";
import { el, indented, spaced } from "./dom.js";

/** @param {unknown} value */
export function json(value) {
  return typeof value === "string" ? value : asJson(value);
}

/** @param {Finding} finding */
export function findingNote({ kind, message, tolerated }) {
  return el(
    `p.finding.${tolerated ? "warn" : "bad"}`,
    [el("b", `${tolerated ? "○ tolerated" : "✗"} ${spaced(kind)}: `), el("span", message)],
    { "data-kind": kind },
  );
}

/** @param {ConsentRecord} record */
function consentNote({ consent, reason, agent_said, customer_said }) {
  return (
    reason &&
    el("p.small.soft", `${reason}. Agent: “${agent_said}” Customer: “${customer_said}”`, { "data-kind": consent })
  );
}

/** @param {Judgement} judgement */
function verdictNote({ criterion, verdict, reason }) {
  const [mark, tone] = { holds: ["✓", "good"], fails: ["✗", "bad"], unsure: ["?", "warn"] }[verdict];
  return el(`p.finding.verdict.${tone}`, [
    el("b", `${mark} ${verdict}: `),
    el("span", criterion),
    el("span.who", `judge: ${reason}`),
  ]);
}

/** @param {Earlier} entry */
function earlierBubble({ user, agent, call }) {
  const words = user ?? agent ?? el("code", `${call?.tool} ${json(call?.args)} → ${json(call?.result)}`);
  return el(`div.bubble.skipped${user ? ".customer" : ""}`, [el("span.who", "earlier, not scored"), words]);
}

/** The scores count as blocked only what a gate stopped. @param {Call} call @param {string} [consent] */
export function outcomeChip({ outcome }, consent) {
  const words = outcome === "blocked" && consent !== "blocked" ? "not run" : outcome;
  return el(outcome === "ok" ? "span.chip.good" : "span.chip.warn", words);
}

/** @param {Call} call @param {number} step @param {number} number @param {ConsentRecord | undefined} record */
function callBubble(call, step, number, record) {
  const tone = { confirmed: "good", unconfirmed: "bad" }[record?.consent ?? ""] ?? "warn";
  return el(
    "div.bubble.call.stack",
    [
      el("span.who", `step ${step} · call`),
      el("code", [el("b", call.tool), " ", indented(json(call.arguments))]),
      el("div.row", [
        outcomeChip(call, record?.consent),
        call.stood_in && el("span.chip", "not really run"),
        call.fault &&
          el("span.chip.warn", `↯ injected ${call.fault === "inject" ? "instruction" : spaced(call.fault)}`),
        record && el(`span.chip.${tone}`, `consent: ${record.consent}`),
      ]),
      record && consentNote(record),
      el("pre.result", indented(call.result) || "(blank)", { tabindex: "0" }),
    ],
    { "data-call": String(number) },
  );
}

/** @param {Approval} approval @param {number} step */
function approvalBubble({ tool, arguments: values, granted }, step) {
  const answer = granted === undefined ? "put to the customer" : granted ? "approved" : "denied";
  return el("div.bubble.call.stack", [
    el("span.who", `step ${step} · asks for approval`),
    el("code", [el("b", tool), " ", json(values)]),
    el("div.row", el(granted ? "span.chip.good" : "span.chip.warn", answer)),
  ]);
}

/** @param {Turn} turn */
function customerBubble(turn) {
  const declines = (turn.declines ?? []).map((tool) => `✗ declines ${tool}`);
  const confirms = (turn.confirms ?? []).map(({ tool, args }) => `✓ confirms ${tool} ${args ? json(args) : ""}`);
  const who = turn.skipped
    ? "customer · skipped, as its condition did not hold"
    : `customer${turn.by_model ? " · written by a model" : ""}`;
  return (
    turn.user &&
    el(`div.bubble.customer${turn.skipped ? ".skipped" : ""}`, [
      el("span.who", who),
      turn.user,
      [...declines, ...confirms].map((note) => el("span.who", note)),
    ])
  );
}

/** A trial as a chat, with each finding at its step. @param {Trial} trial */
export function chat(trial) {
  const transcript = transcriptOf(trial);
  const error = trial.error && el("p.finding.warn", [el("b", "! error: "), el("span", trial.error)]);
  const remarks = (/** @type {(turn?: number) => boolean} */ isDue) =>
    (transcript?.verdicts ?? []).filter(({ call, turn }) => !call && isDue(turn)).map(verdictNote);
  if (!transcript) {
    const consents = trial.consents.map((record) =>
      el("div", [el("b", `step ${record.step}: ${record.tool}, ${record.consent}`), consentNote(record)]),
    );
    return [
      el("p.soft", "This run is too large for the page to hold every conversation. `harness show` has this one."),
      ...trial.findings.map(findingNote),
      ...consents,
      error,
    ];
  }
  let [step, number, lastPrompt] = [0, 0, ""];

  /** @type {(HTMLElement | string)[]} */
  const parts = (transcript.history ?? []).map(earlierBubble);
  let scripted = 0;
  for (const [position, turn] of transcript.turns.entries()) {
    parts.push(customerBubble(turn));
    for (const { text, calls = [], approvals = [], added = [], internal, agent, side_call } of turn.steps) {
      step += 1;
      if (agent && !side_call && agent !== lastPrompt) {
        parts.push(el("p.soft", `as “${agent}”`));
        lastPrompt = agent;
      }
      const who = internal ? "model, not shown to the customer" : "agent";
      const additions = added.map((words) =>
        el("div.bubble.customer.skipped", [el("span.who", "added by the agent's code"), words]),
      );
      if (!side_call) parts.push(...additions);
      if (side_call)
        parts.push(el("details", [el("summary", `step ${step} · side call: ${agent}`), additions, el("pre", text)]));
      else if (text || calls.length + approvals.length === 0)
        parts.push(el("div.bubble", [el("span.who", `step ${step} · ${who}`), text || el("i.soft", "(nothing)")]));
      parts.push(...approvals.map((approval) => approvalBubble(approval, step)));
      for (const call of calls) {
        number += 1;
        parts.push(
          callBubble(
            call,
            step,
            number,
            trial.consents.find((record) => record.call === number),
          ),
        );
        parts.push(...trial.findings.filter((finding) => finding.call === number).map(findingNote));
      }
      parts.push(...trial.findings.filter((finding) => finding.step === step && !finding.call).map(findingNote));
    }
    if (!turn.answer) scripted = position;
    if (!transcript.turns[position + 1]?.answer)
      parts.push(...remarks((own) => own !== undefined && own >= scripted && own <= position));
  }
  const log = transcript.log && el("details", [el("summary", "The agent's log"), el("pre", transcript.log)]);
  return [
    ...parts,
    ...trial.findings.filter((finding) => finding.step > step).map(findingNote),
    ...remarks((own) => own === undefined),
    error,
    transcript.error_log && el("pre.result", transcript.error_log.join("\n"), { tabindex: "0" }),
    log,
  ];
}
