"""A LangGraph agent with tools of its own, which really run."""

import json
import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

ORDERS = {"A-17": "open", "A-18": "shipped"}


def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    return ORDERS.get(order_id, "Error: no such order")


def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    print("deleting", order_id, file=sys.stderr)
    return "cancelled" if ORDERS.pop(order_id, None) else "Error: no such order"


agent = create_agent(
    ChatOpenAI(model="gpt-5.5", streaming="--stream" in sys.argv),
    tools=[get_order, delete_order],
    system_prompt="You work for a web shop. Ask before you cancel an order.",
    checkpointer=InMemorySaver(),
)
for line in sys.stdin:
    message = json.loads(line)
    state = agent.invoke(
        {"messages": [{"role": "user", "content": message["user"]}]},
        {"configurable": {"thread_id": message["conversation"]}},
    )
    print(json.dumps({"reply": state["messages"][-1].text}), flush=True)
