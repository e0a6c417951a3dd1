"""The process that the harness starts for a trial. It imports next to nothing, and has the agent run elsewhere.

That is the test's process under `Scenario.run`, a fork on Linux, and else a process of its own.
"""

import json
import os
import socket
import sys

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def python(entry: str, *arguments: str) -> "list[str]":
    code = (
        f"import sys; sys.path[0] = sys.argv.pop(1); from tool_harness.{entry} as main; sys.exit(main(*sys.argv[1:]))"
    )
    return [sys.executable, "-X", "utf8", "-c", code, FOLDER, *arguments]


def in_the_test(port: str, token: str) -> int:
    with socket.create_connection(("127.0.0.1", int(port))) as connection, connection.makefile("rwb") as test:
        test.write(json.dumps({"token": token, "environment": dict(os.environ)}).encode() + b"\n")
        for line in sys.stdin.buffer:
            test.write(line)
            test.flush()
            reply = test.readline()
            if not reply:
                return 1
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()
    return 0


def fork_server(name: str) -> socket.socket:
    """Starts it, unless an earlier trial has."""
    import fcntl
    import zlib

    path = os.path.join(FOLDER, f"{zlib.crc32(os.fsencode(os.getcwd() + name)):x}")
    with open(path + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not os.path.exists(path):
            import subprocess

            with socket.socket(socket.AF_UNIX) as listener:
                listener.bind(path)
                listener.listen(socket.SOMAXCONN)
                command = python("_forks import serve", name, str(listener.fileno()), str(os.getppid()))
                quiet = subprocess.DEVNULL
                subprocess.Popen(
                    command,
                    stdin=quiet,
                    stdout=quiet,
                    stderr=quiet,
                    pass_fds=[listener.fileno()],
                    start_new_session=True,
                )
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(path)
    return connection


def in_a_fork(name: str) -> "int | None":
    """None if there is no fork to be had."""
    try:
        connection = fork_server(name)
        socket.send_fds(connection, [b"."], [0, 1, 2])
        connection.sendall(json.dumps(dict(os.environ)).encode() + b"\n")
        if not connection.recv(1):
            return None
    except OSError:
        return None
    return (connection.recv(1) or b"\1")[0]


def in_a_process(name: str) -> int:
    import subprocess

    return subprocess.call(python("_door import serve", name))


def main(name: str) -> int:
    if test := os.environ.get("HARNESS_TEST"):
        return in_the_test(*test.split())
    code = in_a_fork(name) if sys.platform == "linux" else None
    return in_a_process(name) if code is None else code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
