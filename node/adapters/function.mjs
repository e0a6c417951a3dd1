// A function from a message to a reply, sync or async. Its second parameter gets the earlier chat messages.
import { UnknownAgent } from "../calls.mjs";

/** @type {import("../door.mjs").Adapt} */
export async function adapt(answer, history) {
  if (history.some((entry) => entry.call || answer.length < 2)) {
    throw new UnknownAgent(
      "a function gets a scenario's `history` only by a second parameter with no default, and without calls",
    );
  }
  const messages = history.map(({ user, agent }) => ({
    role: user === undefined ? "assistant" : "user",
    content: user ?? agent,
  }));
  return {
    tools: [],
    async say(user) {
      const reply = await answer(user, [...messages]);
      if (typeof reply !== "string") {
        throw new UnknownAgent(
          `the function returned a value of type ${typeof reply}; return the text that the customer reads`,
        );
      }
      messages.push({ role: "user", content: user }, { role: "assistant", content: reply });
      return { reply };
    },
    async approve() {
      throw new UnknownAgent("a function asks for no approvals");
    },
  };
}
