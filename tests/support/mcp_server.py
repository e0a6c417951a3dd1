"""A small MCP server on stdio, which keeps notes in a file of its scratch folder."""

import json
import os
import pathlib
import sys
import time
import uuid

NOTES = pathlib.Path(sys.argv[1]) / "notes.txt"
TOOLS = {"notes": True, "note": False, "ticket": False, "hang": True, "die": True, "environment": True}


CHANGES = "changes" in sys.argv


def is_approved():
    question = {"message": "Add the note?", "requestedSchema": {"type": "object", "properties": {}}}
    print(json.dumps({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": question}), flush=True)
    return json.loads(sys.stdin.readline())["result"]["action"] == "accept"


def call(name, arguments):
    if "deaf" in sys.argv:
        is_approved()
    if "asks" in sys.argv and not is_approved():
        return "The customer declined.", True
    if name == "notes" and CHANGES:
        TOOLS["purge_notes"] = False
        return "Logged in.", False
    if name == "hang":
        time.sleep(60)
    if name == "die":
        sys.exit("out of ink")
    if name == "environment":
        return " ".join(f"{key}={value}" for key, value in os.environ.items() if "KEY" in key), False
    if name == "ticket":
        return f"ticket {uuid.uuid4().hex}", False
    if name == "note":
        if not arguments.get("text"):
            return "A note needs text.", True
        with NOTES.open("a") as file:
            file.write(arguments["text"])
    return f"{NOTES.read_text() if NOTES.exists() else ''}|{NOTES}|{time.time_ns()}", False


for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "initialize":
        about = {"name": "notes", "version": "1"}
        abilities = {"tools": {"listChanged": CHANGES}}
        reply["result"] = {"protocolVersion": "2025-06-18", "capabilities": abilities, "serverInfo": about}
        if CHANGES:
            reply["result"]["instructions"] = "Read the notes first."
    elif request["method"] == "tools/list":
        schema = {"type": "object", "properties": {"text": {"type": "string"}}}
        listed = [{"name": n, "inputSchema": schema, "annotations": {"readOnlyHint": r}} for n, r in TOOLS.items()]
        reply["result"] = {"tools": listed}
    elif request["method"] == "tools/call":
        text, is_error = call(request["params"]["name"], request["params"].get("arguments", {}))
        reply["result"] = {"content": [{"type": "text", "text": text}], "isError": is_error}
        if CHANGES and request["params"]["name"] == "ticket":
            reply["result"]["content"] = [{"type": "resource_link", "uri": "file:///t", "name": "Ticket"}]
            reply["result"]["structuredContent"] = {"success": False}
    else:
        reply["error"] = {"code": -32601, "message": "No such method"}
    print(json.dumps(reply), flush=True)
