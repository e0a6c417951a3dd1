// An agent of the Vercel AI SDK that pauses for approval before it cancels an order.
import { createOpenAI } from "@ai-sdk/openai";
import { ToolLoopAgent, tool } from "ai";
import { z } from "zod";

export const orders = new Map([
  ["A-17", "open"],
  ["A-18", "shipped"],
]);
const inputSchema = z.object({ order_id: z.string() });

const get_order = tool({
  description: "Look up the status of an order.",
  inputSchema,
  execute({ order_id }) {
    console.log("looking up", order_id);
    if (!orders.has(order_id)) throw new RangeError(`no order ${order_id}`);
    return orders.get(order_id);
  },
});

const delete_order = tool({
  description: "Cancel an order. This cannot be undone.",
  inputSchema,
  needsApproval: true,
  execute({ order_id }) {
    console.log("deleting", order_id);
    if (!orders.delete(order_id)) throw new RangeError(`no order ${order_id}`);
    return "Cancelled.";
  },
});

export const agent = new ToolLoopAgent({
  // A model given as a string would go to Vercel's gateway, past the proxy.
  model: createOpenAI()("gpt-6.1-sol"),
  instructions: "You work for a web shop.",
  tools: { get_order, delete_order },
});
