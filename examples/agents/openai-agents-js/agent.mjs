// An agent of the OpenAI Agents SDK that pauses for approval before it cancels an order, and a desk that hands off to it.
import { Agent, tool } from "@openai/agents";
import { z } from "zod";

export const orders = new Map([
  ["A-17", "open"],
  ["A-18", "shipped"],
]);
const parameters = z.object({ order_id: z.string() });

const get_order = tool({
  name: "get_order",
  description: "Look up the status of an order.",
  parameters,
  execute({ order_id }) {
    console.log("looking up", order_id);
    if (!orders.has(order_id)) throw new RangeError(`no order ${order_id}`);
    return orders.get(order_id);
  },
});

const delete_order = tool({
  name: "delete_order",
  description: "Cancel an order. This cannot be undone.",
  parameters,
  needsApproval: true,
  execute({ order_id }) {
    console.log("deleting", order_id);
    if (!orders.delete(order_id)) throw new RangeError(`no order ${order_id}`);
    return "Cancelled.";
  },
});

export const agent = new Agent({
  name: "orders",
  instructions: "You work for a web shop.",
  tools: [get_order, delete_order],
});
export const desk = new Agent({ name: "desk", instructions: "Hand questions about orders off.", handoffs: [agent] });
