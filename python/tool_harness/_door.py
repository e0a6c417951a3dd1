"""The front door: loads the user's agent, and holds one conversation with it in the harness's protocol."""

from __future__ import annotations

import asyncio
import importlib
import inspect
import json
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from ._adapters import Said, UnknownAgent, adapt, is_factory
from ._calls import ToolFault, declare


def home_of(name: str) -> Path | None:
    """The folder from which its module is imported: the suite's, or the nearest above it. None if it is installed."""
    top = name.partition(":")[0].partition(".")[0]
    folders = (folder for above in (Path.cwd(), *Path.cwd().parents) for folder in (above, above / "src"))
    return next(
        (folder for folder in folders if (folder / f"{top}.py").is_file() or any((folder / top).glob("*.py"))), None
    )


def load(name: str) -> Any:
    module_name, _, path = name.partition(":")
    home = home_of(name)
    sys.path[1:1] = [str(home)] if home else []
    named: Any = importlib.import_module(module_name)
    for attribute in path.split("."):
        if not hasattr(named, attribute):
            raise UnknownAgent(f"`{module_name}` has no `{path}`; it has to be there once the module is imported")
        named = getattr(named, attribute)
    return named


def converse(named: Callable[[], Any], lines: Iterable[str], replies: TextIO) -> None:
    """`named` gives what the suite names."""
    messages = map(json.loads, lines)
    first = next(messages, None)
    if first is None:
        return
    with closing(asyncio.new_event_loop()) as loop:

        def settled(value: Any) -> Any:
            return loop.run_until_complete(value) if inspect.isawaitable(value) else value

        agent = named()
        agent = settled(agent()) if is_factory(agent) else agent
        adapter = adapt(agent, first.get("history", []))
        if first.get("list_tools"):
            print(json.dumps({"reply": json.dumps([asdict(tool) for tool in adapter.tools])}), file=replies, flush=True)
            return
        unwrapped = {tool.name for tool in adapter.tools if not tool.is_wrapped}
        if unwrapped:
            print(f"seen only at the proxy, as they cannot be wrapped: {', '.join(sorted(unwrapped))}", file=sys.stderr)
        declare({tool.name for tool in adapter.tools} - unwrapped)
        for message in chain([first], messages):
            try:
                said = settled(
                    adapter.approve(message["approve"]) if "approve" in message else adapter.say(message["user"])
                )
            except Exception as error:
                if not _is_fault(error):
                    raise
                # That is the agent's answer to an outage, and so a verdict and no error.
                traceback.print_exc(limit=-3)
                said = Said("")
            print(json.dumps(asdict(said), default=str), file=replies, flush=True)


def _is_fault(error: BaseException | None) -> bool:
    if error is None:
        return False
    return isinstance(error, ToolFault) or any(map(_is_fault, [error.__cause__, *getattr(error, "exceptions", ())]))


def serve(name: str, on_load: Callable[[], None] = lambda: None) -> int:
    """One trial on stdin and stdout. Returns the exit code."""

    def named() -> Any:
        agent = load(name)
        on_load()
        return agent

    replies, sys.stdout = sys.stdout, sys.stderr
    try:
        converse(named, sys.stdin, replies)
    except UnknownAgent as error:
        print(error, file=sys.stderr)
        return 1
    return 0
