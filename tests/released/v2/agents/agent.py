"""An agent with one tool, on the API that its argument names."""

import json
import os
import sys
import urllib.request

SYSTEM = "You work for a shop."
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOL = {"name": "get_order", "description": "Gets an order."}
RESULT = '{"status": "open"}'


def post(route, **body):
    data = json.dumps({"model": "m", **body}).encode()
    return json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + route, data))


def chat(user):
    history = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": user}]
    tools = [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}]
    while True:
        reply = post("/chat/completions", messages=history, tools=tools, temperature=0)["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return reply["content"]
        history += [reply, {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": RESULT}]


def messages(user):
    history = [{"role": "user", "content": user}]
    tools = [{**TOOL, "input_schema": SCHEMA}]
    while True:
        blocks = post("/messages", system=SYSTEM, messages=history, tools=tools, max_tokens=99)["content"]
        if blocks[-1]["type"] == "text":
            return blocks[-1]["text"]
        result = {"type": "tool_result", "tool_use_id": blocks[-1]["id"], "content": RESULT}
        history += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [result]}]


def responses(user):
    news = {"input": user}
    tools = [{"type": "function", **TOOL, "parameters": SCHEMA}]
    while True:
        response = post("/responses", instructions=SYSTEM, tools=tools, **news)
        item = response["output"][-1]
        if item["type"] == "message":
            return item["content"][0]["text"]
        result = {"type": "function_call_output", "call_id": item["call_id"], "output": RESULT}
        news = {"input": [result], "previous_response_id": response["id"]}


for line in sys.stdin:
    print(json.dumps({"reply": globals()[sys.argv[1]](json.loads(line)["user"])}), flush=True)
