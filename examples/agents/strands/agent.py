"""A Strands agent on Bedrock Converse that pauses for approval before it cancels an order."""

from strands import Agent, tool
from strands.models import BedrockModel
from strands.vended_interventions.hitl import HumanInTheLoop

ORDERS = {"A-17": "open", "A-18": "shipped"}


@tool
def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    print("looking up", order_id)
    return ORDERS[order_id]


@tool
def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    print("deleting", order_id)
    del ORDERS[order_id]
    return "Cancelled."


gate = HumanInTheLoop(allowed_tools=["get_order"])
agent = Agent(
    model=BedrockModel(model_id="us.anthropic.claude-sonnet-5-6"),
    tools=[get_order, delete_order],
    system_prompt="You work for a web shop.",
    interventions=[gate],
    callback_handler=None,
)
