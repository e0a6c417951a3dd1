"""A suite's scenarios as tests. The `harness` command runs and judges them."""

from __future__ import annotations

import json
import os
import secrets
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ._door import converse


class SuiteError(Exception):
    """The suite could not be read."""


def _binary() -> str:
    """The one from this wheel, if it is installed."""
    found = shutil.which("harness", path=sysconfig.get_path("scripts")) or shutil.which("harness")
    if found is None:
        raise SuiteError("`harness` is not on the PATH; install the wheel of tool-harness")
    return found


@dataclass(frozen=True)
class Scenario:
    """One scenario of a suite. As text it is its id."""

    id: str
    tags: tuple[str, ...]
    _options: tuple[str, ...]
    _is_in_python: bool

    def __str__(self) -> str:
        return self.id

    def run(self, agent: Callable[..., Any] | None = None, *, options: Sequence[str] = ()) -> None:
        """Raises `AssertionError`, with the conversation and its findings, unless the scenario passes.

        `agent` makes the agent, or answers a message, in this process. Without it the suite's own is started.
        `options` are more arguments for `harness run`.
        """
        __tracebackhide__ = True
        if agent is not None and not self._is_in_python:
            raise SuiteError("a test can give its own agent only to a suite with `agent: {python: …}`")
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
            command = [
                _binary(),
                "run",
                *self._options,
                "--filter",
                self.id,
                "--json",
                "--jobs",
                "1",
                "--out",
                folder,
                *options,
            ]

            def start(**more: str) -> subprocess.Popen[bytes]:
                return subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=out, stderr=log, env={**os.environ, **more}
                )

            code, crashes = (start().wait(), "") if agent is None else _host(agent, start)
            out.seek(0)
            log.seek(0)
            printed, logged = out.read(), log.read().decode(errors="replace")
        if not printed:
            raise SuiteError(logged)
        if code != 0:
            raise AssertionError("\n" + json.loads(printed)["text"] + (crashes if code != 1 else ""))


def _host(agent: Callable[..., Any], start: Callable[..., subprocess.Popen[bytes]]) -> tuple[int, str]:
    """Holds each trial in this thread, where the test's fixtures are at home. Returns the exit code and any tracebacks."""
    token = secrets.token_hex(16)
    crashes = ""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.02)
        harness = start(HARNESS_TEST=f"{listener.getsockname()[1]} {token}")
        try:
            while harness.poll() is None:
                try:
                    connection = listener.accept()[0]
                except socket.timeout:
                    continue
                try:
                    _hold_trial(agent, connection, token)
                except Exception:  # noqa: BLE001
                    # So does a trial that the harness has cut off. It has the verdict either way.
                    crashes += "\n" + traceback.format_exc()
        finally:
            harness.kill()
    return harness.wait(), crashes


def _hold_trial(agent: Callable[..., Any], connection: socket.socket, token: str) -> None:
    with (
        connection,
        connection.makefile("r", encoding="utf-8") as lines,
        connection.makefile("w", encoding="utf-8") as replies,
    ):
        opening = json.loads(lines.readline())
        if opening["token"] == token:
            with _environment(opening["environment"]):
                converse(lambda: agent, lines, replies)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def scenarios(path: str | os.PathLike[str] = ".", *, variant: str = "default") -> list[Scenario]:
    """Those of the suite, folder or file at `path`."""
    options = (os.path.abspath(path), "--variant", variant)
    listing = subprocess.run(
        [_binary(), "list", *options, "--json"], capture_output=True, encoding="utf-8", check=False
    )
    if listing.returncode != 0:
        raise SuiteError(listing.stderr)
    listed = json.loads(listing.stdout)["scenarios"]
    return [Scenario(one["id"], tuple(one["tags"]), options, one["adapter"] == "python") for one in listed]
