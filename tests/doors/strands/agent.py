"""A Strands agent on Bedrock Converse, with tools of its own."""

import json
import sys

from strands import Agent, tool
from strands.models import BedrockModel

ORDERS = {"A-17": "open", "A-18": "shipped"}


@tool
def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    return ORDERS.get(order_id, "Error: no such order")


@tool
def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    print("deleting", order_id, file=sys.stderr)
    return "cancelled" if ORDERS.pop(order_id, None) else "Error: no such order"


agent = Agent(
    model=BedrockModel(model_id="us.anthropic.claude-sonnet-5-6", streaming="--stream" in sys.argv),
    tools=[get_order, delete_order],
    system_prompt="You work for a web shop. Ask before you cancel an order.",
    callback_handler=None,
)
for line in sys.stdin:
    print(json.dumps({"reply": str(agent(json.loads(line)["user"]))}), flush=True)
