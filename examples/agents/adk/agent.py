"""A Google ADK agent on Gemini's API that pauses for approval before it cancels an order, and a desk that hands off to it."""

from google.adk.agents import Agent
from google.adk.tools.function_tool import FunctionTool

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


agent = Agent(
    name="orders",
    model="gemini-3-flash",
    description="Looks up and cancels orders.",
    instruction="You work for a web shop.",
    tools=[get_order, FunctionTool(delete_order, require_confirmation=True)],
    on_tool_error_callback=lambda tool, args, tool_context, error: {"error": str(error)},
)
# A copy, since a sub-agent is changed to hand back to its parent.
desk = Agent(name="desk", model="gemini-3-flash", instruction="Pass each customer on.", sub_agents=[agent.clone()])
