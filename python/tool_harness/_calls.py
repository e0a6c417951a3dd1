"""Asks the harness before a tool runs, and tells it afterwards. Outside a trial a wrapped tool is just itself."""

from __future__ import annotations

import functools
import http.client
import inspect
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

Function = TypeVar("Function", bound=Callable[..., Any])
Json = dict[str, Any]

# A function that uses one of these asks for its own approval, so it has to start before there is one.
_ASKS = {"interrupt", "request_confirmation", "ApprovalRequired"}

_address: str | None = None
_decorated: set[str] = set()
_running: ContextVar[str | None] = ContextVar("running", default=None)


class ToolFault(RuntimeError):
    """Raised in place of a tool's result, for a scenario's `faults`."""


class TrialEnded(RuntimeError):
    """The harness has stopped a call."""


@contextmanager
def reporting_to(address: str, names: Collection[str]) -> Iterator[None]:
    global _address
    _address = address
    try:
        _post({"wrapped": sorted({*names, *_decorated})})
        yield
    finally:
        _address = None


def _post(body: Json) -> Json:
    url = urlsplit(_address or "")
    connection = http.client.HTTPConnection(url.netloc)
    try:
        connection.request("POST", url.path, json.dumps(body, default=str).encode())
        response = connection.getresponse()
        if response.status != 200:
            raise TrialEnded("the harness has ended the trial")
        return cast(Json, json.load(response))
    finally:
        connection.close()


def _outcome(answer: Json, as_text: bool) -> Any:
    if answer["raise"]:
        raise ToolFault(answer["result"])
    try:
        return answer["result"] if as_text else json.loads(answer["result"])
    except ValueError:
        return answer["result"]


def _text(result: Any) -> str:
    def plain(value: Any) -> Any:
        return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)

    try:
        return result if isinstance(result, str) else json.dumps(result, default=plain)
    except (TypeError, ValueError):
        return str(result)


class _Call:
    """One call. Its function runs only if `may_run`, and the caller gets `result()`."""

    def __init__(self, name: str, arguments: Json, as_text: bool) -> None:
        self._name = name
        self._as_text = as_text
        self._answer = _post({"tool": name, "args": arguments})
        self.may_run = "run" in self._answer
        self.returned: Any = None

    @contextmanager
    def watched(self) -> Iterator[None]:
        token = _running.set(self._name)
        try:
            yield
        except BaseException as error:
            _post({"ran": self._answer["run"], "result": f"{type(error).__name__}: {error}", "raised": True})
            raise
        finally:
            _running.reset(token)
        self._answer = _post({"ran": self._answer["run"], "result": _text(self.returned), "raised": False})

    def result(self) -> Any:
        return _outcome(self._answer, self._as_text) if "result" in self._answer else self.returned


def can_wrap(function: Any) -> bool:
    """One that cannot be is seen only at the proxy, as the tools of any program are."""
    inner = inspect.unwrap(function) if callable(function) else None
    is_generator = inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner)
    return inspect.isroutine(inner) and not is_generator and _ASKS.isdisjoint(_names_in(inner))


def _names_in(function: Any) -> Collection[str]:
    return cast(Collection[str], getattr(getattr(function, "__code__", None), "co_names", ()))


def _is_plain(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True


def _by_signature(function: Callable[..., Any]) -> Callable[..., Json]:
    """Leaves out contexts, and values that a framework has made into objects: for those the model's own stand."""
    signature = inspect.signature(function)

    def arguments(*args: Any, **kwargs: Any) -> Json:
        given: Json = {}
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            given.update(value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value})
        return {name: value for name, value in given.items() if _is_plain(value)}

    return arguments


def wrap(
    name: str, function: Function, arguments: Callable[..., Json] | None = None, as_text: bool = False
) -> Function:
    """`arguments` reads the tool's arguments from the function's. With `as_text`, the harness's JSON is not parsed."""
    if getattr(function, "_harness_tool", None) == name:
        return function
    read = arguments or _by_signature(function)
    as_text = as_text or inspect.signature(function).return_annotation in (str, "str")

    def is_unwatched() -> bool:
        return _address is None or _running.get() == name

    def run(*args: Any, **kwargs: Any) -> Any:
        if is_unwatched():
            return function(*args, **kwargs)
        call = _Call(name, read(*args, **kwargs), as_text)
        if call.may_run:
            with call.watched():
                call.returned = function(*args, **kwargs)
        return call.result()

    async def run_async(*args: Any, **kwargs: Any) -> Any:
        if is_unwatched():
            return await function(*args, **kwargs)
        call = _Call(name, read(*args, **kwargs), as_text)
        if call.may_run:
            with call.watched():
                call.returned = await function(*args, **kwargs)
        return call.result()

    wrapper: Any = functools.wraps(function)(run_async if inspect.iscoroutinefunction(function) else run)
    wrapper._harness_tool = name
    return cast(Function, wrapper)


def tool(function: Function) -> Function:
    """Makes a function a tool of its name that the harness sees, simulates, fails and stops, whoever calls it."""
    if not can_wrap(function):
        raise TypeError(
            f"{function!r} cannot be a tool: it has to be a function that neither yields nor pauses for approval"
        )
    _decorated.add(function.__name__)
    return wrap(function.__name__, function)
