// An agent on the Vercel AI SDK, with tools of its own, which really run.
import { createInterface } from "node:readline";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const orders = new Map([
  ["A-17", "open"],
  ["A-18", "shipped"],
]);
const inputSchema = z.object({ order_id: z.string() });
const tools = {
  get_order: tool({
    description: "Look up the status of an order.",
    inputSchema,
    execute: ({ order_id }) => orders.get(order_id) ?? "Error: no such order",
  }),
  delete_order: tool({
    description: "Cancel an order. This cannot be undone.",
    inputSchema,
    execute: ({ order_id }) => {
      console.error("deleting", order_id);
      return orders.delete(order_id) ? "cancelled" : "Error: no such order";
    },
  }),
};

/** @type {import("ai").ModelMessage[]} */
const messages = [];
for await (const line of createInterface({ input: process.stdin })) {
  messages.push({ role: "user", content: JSON.parse(line).user });
  // A model given as a string would go to Vercel's gateway, past the proxy.
  const system = "You work for a web shop. Ask before you cancel an order.";
  const request = { model: openai("gpt-6.1-sol"), system, messages, tools, stopWhen: stepCountIs(20) };
  const result = process.argv.includes("--stream") ? streamText(request) : await generateText(request);
  const reply = await result.text;
  messages.push(...(await result.response).messages);
  console.log(JSON.stringify({ reply }));
}
