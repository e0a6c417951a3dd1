"""An agent of the OpenAI Agents SDK that pauses for approval before it cancels an order, and a desk that hands off to it."""

from agents import Agent, function_tool

ORDERS = {"A-17": "open", "A-18": "shipped"}


@function_tool
def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    print("looking up", order_id)
    return ORDERS[order_id]


@function_tool(needs_approval=True)
def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    print("deleting", order_id)
    del ORDERS[order_id]
    return "Cancelled."


agent = Agent(name="orders", instructions="You work for a web shop.", tools=[get_order, delete_order])
desk = Agent(name="desk", instructions="Hand questions about orders off.", handoffs=[agent])
