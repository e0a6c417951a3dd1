/** Thrown in place of a tool's result, for a scenario's `faults`. */
export class ToolFault extends Error {}

/** The suite could not be read. */
export class SuiteError extends Error {}

/**
 * Makes a function a tool that the harness sees, simulates, fails and stops, whoever calls it.
 *
 * The tool's arguments are the object that the function gets first, unless `parameters` names them one by one.
 */
export function tool<F extends (...args: any[]) => any>(
  original: F,
  options?: { name?: string; parameters?: string[] },
): F;

export interface ChatMessage {
  role: "user" | "assistant";
  content: string;
}

/** One scenario of a suite. As text it is its id. */
export interface Scenario {
  readonly id: string;
  readonly tags: readonly string[];
  /**
   * Rejects with the conversation and its findings, unless the scenario passes.
   *
   * `agent` makes the agent, or answers a message, in this process. It has to make its model's client too, since the
   * proxy's address is in the environment only meanwhile. Without it the suite's own agent is started.
   * `options` are more arguments for `harness run`.
   */
  run(
    agent?: (() => unknown) | ((message: string, history: ChatMessage[]) => string | Promise<string>),
    more?: { options?: readonly string[] },
  ): Promise<void>;
  toString(): string;
}

/** Those of the suite, folder or file at `path`. */
export function scenarios(path?: string | URL, options?: { variant?: string }): Scenario[];
