"""An MCP server with one tool, which refuses an order that it does not know."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}

for line in sys.stdin:
    message = json.loads(line)
    if message["method"] == "initialize":
        about = {"name": "shop", "version": "1"}
        version = message["params"]["protocolVersion"]
        answer = {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
    elif message["method"] == "tools/list":
        answer = {"result": {"tools": [{"name": "get_order", "description": "Gets an order.", "inputSchema": SCHEMA}]}}
    elif message["method"] == "tools/call":
        is_known = message["params"]["arguments"]["order_id"] == "A-17"
        text = '{"status": "open"}' if is_known else "There is no such order."
        answer = {"result": {"content": [{"type": "text", "text": text}], "isError": not is_known}}
    else:
        answer = {"error": {"code": -32601, "message": "unknown method"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
