"""Times trials of the LangGraph example: as forks, as a process each, and under LangWatch Scenario.

Usage: trials.py HARNESS [PYTHON]. The example's packages must be installed, and for the second Python `langwatch-scenario` too.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENARIO = "turns: [{user: Where is A-18?, expect: {calls: [get_order], says: shipped}}]"


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        last = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]
        call = {"id": "c", "type": "function", "function": {"name": "get_order", "arguments": '{"order_id":"A-18"}'}}
        said = {"content": f"It is {last['content']}."} if last["role"] == "tool" else {"tool_calls": [call]}
        body = json.dumps({"choices": [{"message": {"role": "assistant", **said}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def seconds(command: list[str], folder: Path, port: int) -> float:
    model = f"http://127.0.0.1:{port}"
    # Whatever a tool tries to report home stays on this machine.
    quiet = {"HTTPS_PROXY": model, "NO_PROXY": "127.0.0.1", "LANGWATCH_ENDPOINT": model, "OTEL_SDK_DISABLED": "true"}
    quiet |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "SCENARIO_HEADLESS": "true"}
    environment = {"PATH": os.environ["PATH"], "OPENAI_BASE_URL": f"{model}/v1", "OPENAI_API_KEY": "none", **quiet}
    started = time.monotonic()
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def main(harness: str, peer: str = "") -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for title, source, trials in [("forks", "examples/agents", 100), ("a process each", "tests/doors", 10)]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(ROOT / source / "langgraph", Path(scratch) / "suite"))
            (folder / "scenarios.yaml").write_text(SCENARIO)
            run = [os.path.abspath(harness), "run", "--trials", str(trials), "--jobs", "2"]
            seconds(run, folder, server.server_port)
            wall = seconds([*run, "--mode", "replay"], folder, server.server_port)
            print(f"| {trials} replayed trials, {title} | {wall:.1f} | {wall / trials:.2f} |", flush=True)
            if peer and title == "forks":
                shutil.copy(Path(__file__).with_name("langwatch_trials.py"), folder)
                wall = seconds([peer, "langwatch_trials.py", str(trials)], folder, server.server_port)
                print(f"| {trials} live trials, LangWatch Scenario | {wall:.1f} | {wall / trials:.2f} |", flush=True)


main(*sys.argv[1:])
