// The front door: holds one conversation with the user's agent in the harness's protocol.
import { ToolFault, UnknownAgent, reportTo } from "./calls.mjs";

/**
 * @typedef {import("./calls.mjs").Json} Json
 * @typedef {{name: string, description: string, input_schema: Json, is_wrapped: boolean, needs_approval: boolean}} Tool
 * @typedef {{reply?: string, approvals?: {id: string, tool: string, args: unknown}[]}} Said
 * @typedef {object} Adapter
 * @property {Tool[]} tools
 * @property {(user: string) => Promise<Said>} say
 * @property {(answers: Record<string, boolean>) => Promise<Said>} approve
 * @typedef {(agent: any, history: Json[], home: string) => Promise<Adapter>} Adapt
 *   Each entry of `history` is a `user`, an `agent`, or a `call`. Packages are found from the file `home`.
 */

/** @param {any} named */
const isFactory = (named) => typeof named === "function" && named.length === 0;

/** Goes by shape, since a project may hold several copies of a class. @param {any} agent */
function adapterFor(agent) {
  if (typeof agent?.generate === "function" && /^agent-v\d/.test(agent.version)) return import("./adapters/vercel.mjs");
  if (typeof agent?.asTool === "function" && agent.handoffs) return import("./adapters/openai-agents.mjs");
  if (typeof agent === "function" && !isFactory(agent)) return import("./adapters/function.mjs");
  throw new UnknownAgent(
    `no adapter knows a value of type ${agent?.constructor?.name ?? typeof agent}: name a ToolLoopAgent of the Vercel AI SDK, ` +
      "an agent of the OpenAI Agents SDK, a function that makes one, or a function from a message to a reply",
  );
}

/** @param {any} error @returns {boolean} */
function isFault(error) {
  // The OpenAI Agents SDK keeps the cause in `error`.
  const causes = new Set([error]);
  for (const cause of causes) {
    for (const inner of [cause?.cause, cause?.error, cause?.errors].flat()) causes.add(inner);
  }
  return [...causes].some((cause) => cause instanceof ToolFault);
}

/**
 * @param {() => unknown} load Gives what the suite names.
 * @param {string} home
 * @param {AsyncIterable<string>} lines
 * @param {(line: string) => unknown} reply
 */
export async function converse(load, home, lines, reply) {
  /** @type {Adapter | undefined} */
  let adapter;
  for await (const line of lines) {
    const message = JSON.parse(line);
    if (!adapter) {
      const named = /** @type {any} */ (await load());
      const agent = isFactory(named) ? await named() : named;
      adapter = await (await adapterFor(agent)).adapt(agent, message.history ?? [], home);
      if (message.list_tools)
        return void (await reply(JSON.stringify({ reply: JSON.stringify(adapter.tools) }) + "\n"));
      await announce(adapter.tools, message.endpoints.calls);
    }
    const said = await (message.approve ? adapter.approve(message.approve) : adapter.say(message.user)).catch(
      (error) => {
        if (!isFault(error)) throw error;
        // That is the agent's answer to an outage, and so a verdict and no error.
        console.error(error);
        return { reply: "" };
      },
    );
    await reply(JSON.stringify(said) + "\n");
  }
}

/** @param {Tool[]} tools @param {string} address */
function announce(tools, address) {
  const unwrapped = new Set(tools.filter((tool) => !tool.is_wrapped).map((tool) => tool.name));
  if (unwrapped.size)
    console.error(`seen only at the proxy, as they cannot be wrapped: ${[...unwrapped].sort().join(", ")}`);
  return reportTo(
    address,
    tools.map((tool) => tool.name).filter((name) => !unwrapped.has(name)),
  );
}
