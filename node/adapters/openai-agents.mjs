// An agent of the OpenAI Agents SDK, with those that it hands off to or uses as tools.
import { Session } from "node:inspector/promises";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { UnknownAgent, asText, isObject, wrap } from "../calls.mjs";

/** @typedef {import("../calls.mjs").Json} Json */

/** The SDK has two builds, each with its own classes and defaults. @param {Json} agent @param {string} home */
async function sdkOf(agent, home) {
  const entry = createRequire(home).resolve("@openai/agents");
  const require = createRequire(entry);
  /** @type {((path: string) => Promise<any>)[]} */
  const builds = [(path) => import(pathToFileURL(path.replace(/\.js$/, ".mjs")).href), async (path) => require(path)];
  for (const load of builds) {
    const sdk = await load(entry);
    if (!(agent instanceof sdk.Agent)) continue;
    // There is no public way from a tool to its agent. One that is not found stays unwrapped.
    const registry = require.resolve("@openai/agents-core").replace(/index\.js$/, "agentToolSourceRegistry.js");
    const { getAgentToolSourceAgent } = await load(registry).catch(() => ({}));
    return { sdk, agentOf: getAgentToolSourceAgent ?? (() => undefined) };
  }
  throw new UnknownAgent(`the agent comes from another copy of @openai/agents than ${entry}`);
}

/**
 * The options that `tool()` was given, which only its closure holds. The public `invoke` turns every error into one
 * sentence, so a wrapper round that would not see an error, and its fault would bypass the tool's `errorFunction`.
 * @param {Json} tool
 * @returns {Promise<Json | undefined>}
 */
async function optionsOf(tool) {
  const session = new Session();
  const key = "tool-harness.inspected";
  /** @type {{invoke: unknown, options?: Json}} */
  const slot = { invoke: tool.invoke };
  const path = `globalThis[Symbol.for("${key}")]`;
  /** @param {{objectId?: string} | undefined} object @param {string} name */
  const property = async (object, name) => {
    if (!object?.objectId) return undefined;
    const found = await session.post("Runtime.getProperties", { objectId: object.objectId, ownProperties: true });
    return [...found.result, ...(found.internalProperties ?? [])].find((one) => one.name === name)?.value;
  };
  session.connect();
  Reflect.set(globalThis, Symbol.for(key), slot);
  try {
    const { result } = await session.post("Runtime.evaluate", { expression: `${path}?.invoke` });
    const scope = await property(await property(result, "[[Scopes]]"), "0");
    const objectId = (await property(scope, "options"))?.objectId;
    const functionDeclaration = `function () { ${path}.options = this; }`;
    if (objectId) await session.post("Runtime.callFunctionOn", { objectId, functionDeclaration });
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(key));
    session.disconnect();
  }
  return typeof slot.options?.execute === "function" ? slot.options : undefined;
}

/** @param {Json} tool @param {boolean} isAgent @returns {Promise<import("../door.mjs").Tool>} */
async function wrapTool(tool, isAgent) {
  const { name, description, parameters, outputSchema } = tool;
  const options = await optionsOf(tool);
  const how = { argumentsOf: (/** @type {unknown} */ input) => (isObject(input) ? input : {}), isText: !outputSchema };
  const is_wrapped = !!options && !isAgent && Reflect.set(options, "execute", wrap(name, options.execute, how));
  return { name, description, input_schema: parameters, is_wrapped, needs_approval: Boolean(options?.needsApproval) };
}

/** @type {import("../door.mjs").Adapt} */
export async function adapt(agent, history, home) {
  const { sdk, agentOf } = await sdkOf(agent, home);
  const tools = [];
  const team = new Set([agent]);
  for (const member of team) {
    for (const handoff of member.handoffs) team.add(handoff.agent ?? handoff);
    for (const tool of member.tools.filter((/** @type {Json} */ tool) => tool.type === "function")) {
      team.add(agentOf(tool) ?? member);
      tools.push(await wrapTool(tool, "on" in tool));
    }
  }

  let items = history.flatMap(({ user, agent, call }, index) => {
    if (!call) return [user === undefined ? sdk.assistant(agent) : sdk.user(user)];
    const item = { callId: `earlier_${index}`, name: call.tool, status: "completed" };
    return [
      { type: "function_call", ...item, arguments: JSON.stringify(call.args) },
      { type: "function_call_result", ...item, output: asText(call.result) },
    ];
  });
  /** @type {Json} */
  let result;

  /** @param {unknown} start */
  async function run(start) {
    try {
      result = await sdk.run(agent, start);
    } catch (error) {
      const trips = [sdk.InputGuardrailTripwireTriggered, sdk.OutputGuardrailTripwireTriggered];
      if (!trips.some((kind) => error instanceof kind)) throw error;
      return { reply: `(stopped by the guardrail ${/** @type {Json} */ (error).result.guardrail.name})` };
    }
    /** @type {Json[]} */
    const asked = result.interruptions;
    if (asked.length)
      return { approvals: asked.map((call) => ({ id: idOf(call), tool: call.name, args: call.arguments })) };
    [agent, items] = [result.lastAgent, result.history];
    return { reply: asText(result.finalOutput ?? "") };
  }

  return {
    tools,
    say: (user) => run([...items, { role: "user", content: user }]),
    approve(answers) {
      for (const call of result.interruptions) result.state[answers[idOf(call)] ? "approve" : "reject"](call);
      return run(result.state);
    },
  };
}

/** @param {Json} call */
const idOf = ({ rawItem }) => rawItem.callId ?? rawItem.id;
