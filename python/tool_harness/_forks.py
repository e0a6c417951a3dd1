"""Imports the agent's libraries once, and forks for each trial. The user's own modules are loaded only in the forks.

It learns which libraries those are from the trials, each of which leaves a note of what it has imported.
"""

from __future__ import annotations

import atexit
import gc
import importlib
import json
import os
import signal
import socket
import sys
import sysconfig
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from . import _door

_PACKAGE = Path(__file__).parent


def _libraries(own: str) -> list[str]:
    """The modules of Python and of installed packages, but not the agent's own package if that is one of them."""
    homes = (sysconfig.get_path("stdlib"), str(_PACKAGE))
    files = {name: str(getattr(module, "__dict__", {}).get("__file__")) for name, module in list(sys.modules.items())}
    installed = (name for name, file in files.items() if file.startswith(homes) or "-packages/" in file)
    return [name for name in installed if name.partition(".")[0] != own and not name.endswith("__main__")]


def _end_with(connection: socket.socket) -> None:
    """The harness stops a trial by killing its launcher."""
    with suppress(OSError):
        connection.recv(1)
    os.killpg(0, signal.SIGKILL)


def _trial(name: str, connection: socket.socket, notes: Path) -> NoReturn:
    own = name.partition(":")[0].partition(".")[0]
    inherited = set(sys.modules)
    code = 1
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, descriptor in enumerate(socket.recv_fds(connection, 1, 3)[1]):
            os.dup2(descriptor, number)
            os.close(descriptor)
        sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
        environment = json.loads(connection.makefile("rb").readline())
        os.environ.clear()
        os.environ.update(environment)
        connection.sendall(b".")
        threading.Thread(target=_end_with, args=[connection], daemon=True).start()

        def leave_note() -> None:
            # A library may read settings when it is imported, and the user's modules may have set them first.
            settings = {key: value for key, value in os.environ.items() if environment.get(key) != value}
            modules = [module for module in _libraries(own) if module not in inherited]
            draft = notes / f"{os.getpid()}.draft"
            draft.write_text(json.dumps({"modules": modules, "settings": settings}))
            draft.replace(draft.with_suffix(".json"))

        code = _door.serve(name, leave_note)
        leave_note()
        for thread in threading.enumerate():
            if (
                thread is not threading.current_thread()
                and not thread.daemon
                and "Pool" not in thread.name
                and "asyncio" not in thread.name
            ):
                thread.join()
        atexit._run_exitfuncs()
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stderr.flush()
            connection.sendall(bytes([code]))
            # With all that it has started.
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(code)


def _import_noted(notes: Path, tried: set[str]) -> None:
    for file in notes.glob("*.json"):
        note = json.loads(file.read_text())
        file.unlink()
        os.environ.update(note["settings"])
        for module in note["modules"]:
            if module not in tried:
                tried.add(module)
                with suppress(Exception):
                    importlib.import_module(module)
    gc.freeze()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return _PACKAGE.exists()


def serve(name: str, descriptor: str, harness: str) -> int:
    """Ends with the harness, or as soon as a fork would not be safe. Launchers then start processes."""
    listener = socket.socket(fileno=int(descriptor))
    listener.settimeout(0.5)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    notes = Path(tempfile.mkdtemp(dir=_PACKAGE.parent))
    own = name.partition(":")[0].partition(".")[0]
    tried: set[str] = set()
    first = None
    while _is_running(int(harness)):
        try:
            connection = listener.accept()[0]
        except socket.timeout:
            continue
        while first and not tried and not any(notes.glob("*.json")) and _is_running(first):
            time.sleep(0.02)
        _import_noted(notes, tried)
        if threading.active_count() > 1 or own in sys.modules:
            return 0
        child = os.fork()
        if child == 0:
            listener.close()
            _trial(name, connection, notes)
        first = first or child
        connection.close()
    return 0
