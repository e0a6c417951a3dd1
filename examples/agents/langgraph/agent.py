"""A LangGraph agent that pauses for approval before it cancels an order."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolErrorMiddleware
from langchain_openai import ChatOpenAI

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


agent = create_agent(
    ChatOpenAI(model="gpt-5.5"),
    tools=[get_order, delete_order],
    system_prompt="You work for a web shop.",
    middleware=[
        HumanInTheLoopMiddleware({"delete_order": True}),
        ToolErrorMiddleware(lambda error, _: f"Error: {error}"),
    ],
)
