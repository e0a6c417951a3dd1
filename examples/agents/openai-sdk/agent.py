"""A loop round the OpenAI SDK's Chat Completions, with the tools that the suite serves over HTTP."""

import json
import os
import sys
from typing import Any
from urllib.request import urlopen

from openai import OpenAI

client = OpenAI()
TOOLS_URL = os.environ["HARNESS_TOOLS_URL"]
tools: list[Any] = [
    {"type": "function", "function": {"name": t["name"], "description": t["description"], "parameters": t["input_schema"]}}
    for t in json.load(urlopen(TOOLS_URL))
]
messages: list[Any] = [{"role": "system", "content": "You work for a web shop. Ask before you cancel an order."}]


def ask_model() -> Any:
    if "--stream" not in sys.argv:
        return client.chat.completions.create(model="gpt-6.1-sol", messages=messages, tools=tools).choices[0].message
    with client.chat.completions.stream(model="gpt-6.1-sol", messages=messages, tools=tools) as stream:
        return stream.get_final_completion().choices[0].message


for line in sys.stdin:
    messages.append({"role": "user", "content": json.loads(line)["user"]})
    while (message := ask_model()).tool_calls:
        messages.append(message)
        for call in message.tool_calls:
            result = urlopen(f"{TOOLS_URL}/{call.function.name}", call.function.arguments.encode()).read().decode()
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    messages.append(message)
    print(json.dumps({"reply": message.content or ""}), flush=True)
