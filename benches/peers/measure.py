"""Times Inspect and promptfoo on the benchmark's workloads, against the model of `cargo bench -- serve`.

Usage: measure.py PORT [inspect] [promptfoo]. Each tool must be on the PATH; docs/measurements.md has the versions.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = "64"


def measure(title: str, command: list[str], folder: Path, port: str) -> None:
    """Prints a row like those of `cargo bench`. The tool gets a home of its own, and no key."""
    model = f"http://127.0.0.1:{port}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "OPENAI_BASE_URL": f"{model}/v1",
        "OPENAI_API_KEY": "none",
        # Whatever a tool tries to report home stays on this machine.
        "HTTPS_PROXY": model,
        "NO_PROXY": "127.0.0.1",
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
    }
    started = time.monotonic()
    child = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{title}: {command[0]} failed")
    wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(f"| {title} | {wall:.2f} | {cpu:.2f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)


def inspect(folder: Path, port: str) -> None:
    shutil.copy(Path(__file__).with_name("inspect_task.py"), folder)
    command = ["inspect", "eval", "inspect_task.py", "-T", "count=1000", "--model", "openai/m"]
    command += ["-M", "responses_api=false", "--display", "none"]
    command += ["--max-connections", JOBS, "--max-samples", JOBS]
    cached = [*command, "--cache", "1D"]
    for title, words in [("live", command), ("filling the cache", cached), ("cached", cached)]:
        measure(f"Inspect, 1,000 conversations, {title}", words, folder, port)
    # Inspect exits with 0 whatever the score.
    for log in folder.glob("logs/*.eval"):
        results = json.loads(subprocess.check_output(["inspect", "log", "dump", "--header-only", log]))["results"]
        if (results["completed_samples"], results["scores"][0]["metrics"]["mean"]["value"]) != (1000, 1):
            sys.exit("Inspect did not pass every conversation")


def function(name: str, description: str, parameter: str) -> object:
    schema = {"type": "object", "properties": {parameter: {"type": "string"}}}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def promptfoo(folder: Path, port: str) -> None:
    tools = [function("get_order", "Look up an order.", "order_id"), function("search", "Search products.", "query")]
    check = "output[0].function.name === 'get_order' && JSON.parse(output[0].function.arguments).order_id === context.vars.order"
    for title, count in [("1,000 single calls, live", 1000), ("one case", 1)]:
        config = {
            "prompts": ["Where is order {{order}}?"],
            "providers": [{"id": "openai:chat:m", "config": {"tools": tools}}],
            "defaultTest": {"assert": [{"type": "javascript", "value": check}]},
            "tests": [{"vars": {"order": f"A-{number}"}} for number in range(count)],
        }
        (folder / "promptfooconfig.json").write_text(json.dumps(config))
        command = ["promptfoo", "eval", "--max-concurrency", JOBS, "--no-cache", "--no-table", "--no-share"]
        measure(f"promptfoo, {title}", command, folder, port)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    port, *chosen = sys.argv[1:]
    for peer in (inspect, promptfoo):
        if peer.__name__ in chosen or not chosen:
            with tempfile.TemporaryDirectory() as folder:
                peer(Path(folder), port)


if __name__ == "__main__":
    main()
