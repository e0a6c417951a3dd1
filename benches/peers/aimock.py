"""Times aimock's replay of the requests that the benchmark's own agent makes, once recorded from `cargo bench -- serve`.

Usage: aimock.py PORT. aimock's `llmock` must be on the PATH; docs/measurements.md has the version.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

CONVERSATIONS, JOBS = 1000, 64
TOOLS = [
    {
        "type": "function",
        "function": {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]},
    }
    for tool in json.loads((Path(__file__).parents[2] / "tests/support/tools.json").read_text())
]


def converse(port: int, number: int) -> None:
    """Makes the four requests of a conversation, and checks both calls."""
    history: list[object] = [{"role": "system", "content": "You work for a shop."}]
    turns = [(f"Where is order A-{number}?", {"order_id": f"A-{number}"}), ("Do you sell laptops?", {"query": "laptop"})]
    with closing(HTTPConnection("127.0.0.1", port)) as connection:

        def ask(message: object) -> Any:
            history.append(message)
            body = json.dumps({"model": "own", "messages": history, "tools": TOOLS})
            connection.request("POST", "/v1/chat/completions", body, {"content-type": "application/json"})
            reply = json.load(connection.getresponse())["choices"][0]["message"]
            history.append(reply)
            return reply

        for question, arguments in turns:
            [call] = ask({"role": "user", "content": question})["tool_calls"]
            answer = ask({"role": "tool", "tool_call_id": call["id"], "content": '{"status":"open"}'})
            if json.loads(call["function"]["arguments"]) != arguments or not answer["content"]:
                sys.exit(f"aimock gave a wrong reply to {question!r}")


def measure(title: str, options: list[str], folder: str) -> None:
    """Prints a row like those of `cargo bench`, for aimock's process alone."""
    log = Path(folder, "log")
    command = ["llmock", "--port", "0", "--fixtures", f"{folder}/fixtures", *options]
    started = time.monotonic()
    with log.open("w") as output:
        child = subprocess.Popen(command, env={"PATH": os.environ["PATH"]}, stdout=output, stderr=output)
    try:
        while not (address := re.search(r"listening on http://127\.0\.0\.1:(\d+)\n", log.read_text())):
            if child.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.01)
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(converse, [int(address[1])] * CONVERSATIONS, range(CONVERSATIONS)))
    finally:
        child.terminate()
    wall, (_, _, usage) = time.monotonic() - started, os.wait4(child.pid, 0)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"| aimock, 1,000 conversations, {title} | {wall:.2f} | {cpu:.2f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "fixtures").mkdir()
        measure("recorded", ["--record", "--provider-openai", f"http://127.0.0.1:{sys.argv[1]}"], folder)
        measure("replayed", ["--strict"], folder)


if __name__ == "__main__":
    main()
