"""A pydantic-ai agent on Anthropic's API that pauses for approval before it cancels an order."""

from typing import Any

from pydantic_ai import Agent, DeferredToolRequests, RunContext, Tool, ToolFailed
from pydantic_ai.capabilities import Hooks

ORDERS = {"A-17": "open", "A-18": "shipped"}


def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    print("looking up", order_id)
    return ORDERS[order_id]


def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    print("deleting", order_id)
    del ORDERS[order_id]
    return "Cancelled."


def tell_model(ctx: RunContext[Any], /, *, error: Exception, **_: Any) -> None:
    raise ToolFailed(f"Error: {error}")


agent = Agent(
    "anthropic:claude-sonnet-5-6",
    instructions="You work for a web shop.",
    tools=[get_order, Tool(delete_order, requires_approval=True)],
    output_type=[str, DeferredToolRequests],
    capabilities=[Hooks(tool_execute_error=tell_model)],
)
