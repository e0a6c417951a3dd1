// A ToolLoopAgent of the Vercel AI SDK.
import { createRequire } from "node:module";
import { asText, isObject, wrap } from "../calls.mjs";

/** @typedef {import("../calls.mjs").Json} Json */

/** Under a test runner an agent may outlive its conversation. @type {WeakMap<Function, import("../calls.mjs").AnyFunction>} */
const originals = new WeakMap();

/** Of a tool that yields, the model sees only the last value. @param {any} output */
async function last(output) {
  if (!output?.[Symbol.asyncIterator]) return output;
  let value;
  for await (value of output);
  return value;
}

/** @param {string} name @param {Json} tool */
function wrapTool(name, tool) {
  if (typeof tool.execute !== "function") return false;
  const original = originals.get(tool.execute) ?? tool.execute;
  const execute = wrap(name, (...args) => last(original.apply(tool, args)), {
    argumentsOf: (input) => (isObject(input) ? input : {}),
  });
  originals.set(execute, original);
  return Reflect.set(tool, "execute", execute);
}

/** @param {Json} entry @param {number} index @returns {Json[]} */
function earlier({ user, agent, call }, index) {
  if (!call) return [{ role: user === undefined ? "assistant" : "user", content: user ?? agent }];
  const part = { toolCallId: `earlier_${index}`, toolName: call.tool };
  return [
    { role: "assistant", content: [{ type: "tool-call", ...part, input: call.args }] },
    { role: "tool", content: [{ type: "tool-result", ...part, output: { type: "text", value: asText(call.result) } }] },
  ];
}

/** @param {any} schema @param {string} home */
async function jsonSchema(schema, home) {
  // Asking the SDK may load a second copy of it, which takes long.
  const standard = schema?.["~standard"]?.jsonSchema;
  try {
    return standard.input({ target: "draft-07" });
  } catch {
    return await (schema?.jsonSchema ?? createRequire(home)("ai").asSchema(schema).jsonSchema);
  }
}

/** @type {import("../door.mjs").Adapt} */
export async function adapt(agent, history, home) {
  const entries = Object.entries(agent.tools ?? {});
  const tools = entries.map(async ([name, tool]) => ({
    name,
    description: tool.description ?? "",
    input_schema: await jsonSchema(tool.inputSchema, home),
    // A wrapper could not tell by which of two names it was called.
    is_wrapped: entries.filter(([, other]) => other === tool).length === 1 && wrapTool(name, tool),
    needs_approval: Boolean(tool.needsApproval),
  }));
  const messages = history.flatMap(earlier);
  /** @type {Json[]} */
  let asked = [];

  /** @param {Json} message */
  async function run(message) {
    messages.push(message);
    const result = await agent.generate({ messages: [...messages] });
    messages.push(...result.response.messages);
    asked = result.content.filter((/** @type {Json} */ part) => part.type === "tool-approval-request");
    const approvals = asked.map(({ toolCall }) => ({
      id: toolCall.toolCallId,
      tool: toolCall.toolName,
      args: toolCall.input,
    }));
    return { reply: result.text, approvals };
  }

  return {
    tools: await Promise.all(tools),
    say: (user) => run({ role: "user", content: user }),
    approve: (answers) =>
      run({
        role: "tool",
        content: asked.map(({ approvalId, toolCall }) => ({
          type: "tool-approval-response",
          approvalId,
          approved: answers[toolCall.toolCallId],
        })),
      }),
  };
}
