"""A pydantic-ai agent on Anthropic's API, with tools of its own, which really run."""

import json
import sys

from pydantic_ai import Agent, ModelMessage, ModelSettings

ORDERS = {"A-17": "open", "A-18": "shipped"}
# It streams by itself unless the token limit is low.
settings = ModelSettings() if "--stream" in sys.argv else ModelSettings(max_tokens=1000)
agent = Agent(
    "anthropic:claude-sonnet-5-6",
    instructions="You work for a web shop. Ask before you cancel an order.",
    model_settings=settings,
)


@agent.tool_plain
def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    return ORDERS.get(order_id, "Error: no such order")


@agent.tool_plain
def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    print("deleting", order_id, file=sys.stderr)
    return "cancelled" if ORDERS.pop(order_id, None) else "Error: no such order"


history: list[ModelMessage] = []
for line in sys.stdin:
    result = agent.run_sync(json.loads(line)["user"], message_history=history)
    history = result.all_messages()
    print(json.dumps({"reply": result.output}), flush=True)
