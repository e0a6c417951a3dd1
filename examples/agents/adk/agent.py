"""A Google ADK agent on Gemini's own API, with tools of its own."""

import asyncio
import json
import sys

from google.adk.agents import Agent
from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part

ORDERS = {"A-17": "open", "A-18": "shipped"}


def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    return ORDERS.get(order_id, "Error: no such order")


def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    print("deleting", order_id, file=sys.stderr)
    return "cancelled" if ORDERS.pop(order_id, None) else "Error: no such order"


agent = Agent(
    name="shop",
    model="gemini-3-flash",
    instruction="You work for a web shop. Ask before you cancel an order.",
    tools=[get_order, delete_order],
)


async def main() -> None:
    runner = InMemoryRunner(agent)
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="customer")
    config = RunConfig(streaming_mode=StreamingMode.SSE if "--stream" in sys.argv else StreamingMode.NONE)
    for line in sys.stdin:
        message = Content(role="user", parts=[Part(text=json.loads(line)["user"])])
        events = runner.run_async(user_id="customer", session_id=session.id, new_message=message, run_config=config)
        answers = [event.content async for event in events if event.is_final_response() and event.content]
        reply = "".join(part.text or "" for answer in answers for part in answer.parts or [])
        print(json.dumps({"reply": reply}), flush=True)


asyncio.run(main())
