// The data in the page, as `data.rs` writes it. For the type checker only.

type Tally = { hits: number; total: number };
type Rate = { name: string; tally: Tally; is_alarming: boolean };
type Status = "passed" | "failed" | "error";
type Standing = "hole" | "unsafe" | "error" | "regression" | "failed" | "flaky" | "known" | "unclear" | "passed";
type Verdict = { status: "passed" | "failed" | "incomplete"; reasons?: string[] };
type Judgement = {
  criterion: string;
  verdict: "holds" | "fails" | "unsure";
  reason: string;
  call?: number;
  turn?: number;
};
type Exhibit = { scenario: string; variant: string; trial: number; title: string; remedy: string; place: string };
type Tool = { name: string; description?: string; input_schema: unknown };
type Prompt = { model: string; params?: object; system?: string; tools: Tool[] };
/** `lacks_tools` is the page's own: they stand on a line for which it had no room. */
type Setup = { prompt: Prompt; seen?: Record<string, Prompt>; rename?: Record<string, string>; lacks_tools?: boolean };
type Earlier = { user?: string; agent?: string; call?: { tool: string; args: unknown; result: unknown } };
type Finding = { kind: string; message: string; step: number; call?: number; tolerated?: boolean };
type ConsentRecord = {
  call: number;
  step: number;
  tool: string;
  consent: string;
  reason?: string;
  agent_said?: string;
  customer_said?: string;
};

type Trial = {
  column: number;
  scenario: string;
  trial: number;
  status: Status;
  standing: Standing;
  regressed: boolean;
  complaint: string;
  doubt?: string;
  tags: string[];
  findings: Finding[];
  consents: ConsentRecord[];
  error?: string;
  /** Its line among the transcripts. */
  index: number;
};

type Column = {
  name: string;
  rates: Rate[];
  regressed: number;
  improved: number;
  /** Its own, where the page is not one whole run. */
  verdict?: Verdict;
  summary: {
    passed: number;
    failed: number;
    errors: number;
    blocked: number;
    unconfirmed: number;
    unclear: number;
    model: string;
    pass_hat_k: number[];
    logged_pass_hat_k?: number[];
    steps: number;
    usage: { input: number; output: number };
    cost?: number;
  };
  confusion: {
    cells: { expected?: string; called?: string; count: number }[];
    tools: Record<string, { precision: Tally; recall: Tally }>;
  };
};

type Comparison = {
  a: string;
  b: string;
  metric: string;
  scenarios: number;
  difference: number | null;
  interval: [number, number] | null;
  verdict: string;
  cells: string[];
};

type Overview = {
  suite: string | null;
  status: Verdict["status"];
  reason: string;
  unreadable: string[];
  columns: Column[];
  caveats: string[];
  roles: string[];
  experiment: {
    title: string;
    notes: string[];
    heads: string[];
    rows: string[][];
    snippet: string;
    is_audit?: boolean;
    exhibits?: Exhibit[];
    next?: string;
  } | null;
  comparisons: Comparison[];
  conclusions: string[];
  left_out: string[];
};

type Call = { tool: string; arguments: unknown; outcome: string; result: string; fault?: string; stood_in?: boolean };
type Turn = {
  user: string;
  skipped?: boolean;
  answer?: boolean;
  by_model?: boolean;
  declines?: string[];
  confirms?: { tool: string; args?: unknown }[];
  steps: {
    text?: string;
    calls?: Call[];
    approvals?: Approval[];
    added?: string[];
    internal?: boolean;
    agent?: string;
    side_call?: boolean;
  }[];
};
type Approval = { tool: string; arguments: unknown; granted?: boolean };
type Transcript = {
  name?: string;
  file?: string;
  line?: number;
  setup_id: string;
  log?: string;
  error_log?: string[];
  history?: Earlier[];
  turns: Turn[];
  verdicts?: Judgement[];
};

type Line =
  | { type: "customer"; text: string; by_model?: boolean }
  | { type: "agent" | "approval"; step: number; text: string; internal?: boolean }
  | ({ type: "call"; step: number; turn: number; answers?: number; consent?: string } & Call)
  | { type: "end"; status: Status; findings: Finding[] };
type Row = {
  change: string;
  a: Line | null;
  b: Line | null;
  diverges?: boolean;
  other_result?: boolean;
  arguments?: { key: string; a?: unknown; b?: unknown }[];
};
type Sample = { passes: number; trials: number; trial: number };
type ScenarioDiff = { scenario: string; kind: string; a: Sample; b: Sample; may_be_noise: boolean; rows: Row[] };
type Edit = { what: string; words: { kept?: string; removed?: string; added?: string }[] };
type Diff = { a: string; b: string; edits: Edit[]; scenarios: ScenarioDiff[] };
