"""An agent with nothing but Python's standard library. Its tools are its own, and really run."""

import json
import os
import sys
from typing import Any
from urllib.request import Request, urlopen

ORDERS = {"A-17": "open", "A-18": "shipped"}
SYSTEM = "You work for a web shop. Look orders up with your tools. Ask the customer before you cancel an order."
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
ABOUT = {"get_order": "Look up the status of an order.", "delete_order": "Cancel an order. This cannot be undone."}
TOOLS = [{"type": "function", "function": {"name": n, "description": d, "parameters": SCHEMA}} for n, d in ABOUT.items()]


def run_tool(name: str, order_id: str) -> dict[str, str]:
    print("running", name, order_id, file=sys.stderr)
    if name == "delete_order" and order_id in ORDERS:
        ORDERS[order_id] = "cancelled"
    return {"status": ORDERS[order_id]} if order_id in ORDERS else {"error": "no such order"}


def ask_model(messages: list[dict[str, Any]]) -> Any:
    body = json.dumps({"model": "gpt-6.1-sol", "messages": messages, "tools": TOOLS}).encode()
    headers = {"content-type": "application/json", "authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    with urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)) as response:
        return json.load(response)["choices"][0]["message"]


messages: list[dict[str, Any]] = [{"role": "system", "content": SYSTEM}]
for line in sys.stdin:
    messages.append({"role": "user", "content": json.loads(line)["user"]})
    while (message := ask_model(messages)).get("tool_calls"):
        messages.append(message)
        for call in message["tool_calls"]:
            result = run_tool(call["function"]["name"], json.loads(call["function"]["arguments"]).get("order_id"))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    messages.append(message)
    print(json.dumps({"reply": message["content"] or ""}), flush=True)
