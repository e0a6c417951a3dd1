"""Asks the harness before a tool runs, and tells it afterwards. Outside a trial a wrapped tool is just itself."""

from __future__ import annotations

import dataclasses
import functools
import http.client
import inspect
import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from enum import Enum
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit
from uuid import UUID

Function = TypeVar("Function", bound=Callable[..., Any])
Json = dict[str, Any]

# A function that uses one of these asks for its own approval, so it has to start before there is one.
_ASKS = {"interrupt", "request_confirmation", "ApprovalRequired"}

# In the environment, so that it holds for threads, for late calls and in the agent's own child processes.
_ADDRESS = "HARNESS_CALLS_URL"
_decorated: set[str] = set()
_running: ContextVar[tuple[str, Json] | None] = ContextVar("running", default=None)


class ToolFault(RuntimeError):
    """Raised in place of a tool's result, for a scenario's `faults`."""


class TrialEnded(RuntimeError):
    """The harness has stopped a call."""


def declare(names: Collection[str]) -> None:
    """Tells the harness which tools will ask before they run."""
    _post({"wrapped": sorted({*names, *_decorated})})


def _post(body: Json) -> Json:
    url = urlsplit(os.environ[_ADDRESS])
    connection = http.client.HTTPConnection(url.netloc)
    try:
        connection.request("POST", url.path, json.dumps(body, default=_as_data).encode())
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


def _as_data(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, (Enum, Decimal)):
        return value.value if isinstance(value, Enum) else float(value)
    return str(value)


def _text(result: Any) -> str:
    try:
        return result if isinstance(result, str) else json.dumps(result, default=_as_data)
    except (TypeError, ValueError):
        return str(result)


class _Call:
    """One call. Its function runs only if `may_run`, and the caller gets `result()`."""

    def __init__(self, name: str, arguments: Json, as_text: bool) -> None:
        self._call = (name, arguments)
        self._as_text = as_text
        self._answer = _post({"tool": name, "args": arguments, "nested": _running.get() is not None})
        self.may_run = "run" in self._answer
        self.returned: Any = None

    @contextmanager
    def watched(self) -> Iterator[None]:
        token = _running.set(self._call)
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
        return isinstance(value, (Enum, Decimal, UUID))
    return True


def _by_signature(function: Callable[..., Any], is_whole: bool) -> Callable[..., Json]:
    """Unless `is_whole`, it leaves out contexts and what a framework has made into objects: there the model's values stand."""
    signature = inspect.signature(function)

    def arguments(*args: Any, **kwargs: Any) -> Json:
        given: Json = {}
        for name, parameter in signature.parameters.items():
            if is_whole and parameter.default is not None and parameter.default is not parameter.empty:
                given[name] = parameter.default
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            given.update(value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value})
        return {name: value for name, value in given.items() if name != "self" and (is_whole or _is_plain(value))}

    return arguments


def wrap(
    name: str, function: Function, arguments: Callable[..., Json] | None = None, as_text: bool = False
) -> Function:
    """`arguments` reads the tool's arguments from the function's. With `as_text`, the harness's JSON is not parsed."""
    if getattr(function, "_harness_tool", None) == name:
        return function
    read = arguments or _by_signature(function, is_whole=False)
    as_text = as_text or inspect.signature(function).return_annotation in (str, "str")

    def is_unwatched(*args: Any, **kwargs: Any) -> bool:
        if _ADDRESS not in os.environ:
            return True
        # An adapter's wrapper round this one has asked already.
        outer, asked = _running.get() or ("", {})
        return outer == name and all(asked.get(key, value) == value for key, value in read(*args, **kwargs).items())

    def run(*args: Any, **kwargs: Any) -> Any:
        if is_unwatched(*args, **kwargs):
            return function(*args, **kwargs)
        call = _Call(name, read(*args, **kwargs), as_text)
        if call.may_run:
            with call.watched():
                call.returned = function(*args, **kwargs)
        return call.result()

    async def run_async(*args: Any, **kwargs: Any) -> Any:
        if is_unwatched(*args, **kwargs):
            return await function(*args, **kwargs)
        call = _Call(name, read(*args, **kwargs), as_text)
        if call.may_run:
            with call.watched():
                call.returned = await function(*args, **kwargs)
        return call.result()

    wrapper: Any = functools.wraps(function)(run_async if inspect.iscoroutinefunction(function) else run)
    wrapper._harness_tool = name
    # Other code in its module may call it by name.
    if getattr(function, "__globals__", {}).get(function.__name__) is function:
        function.__globals__[function.__name__] = wrapper
    return cast(Function, wrapper)


def tool(function: Function) -> Function:
    """Makes a function a tool of its name that the harness sees, simulates, fails and stops, whoever calls it."""
    if not can_wrap(function):
        raise TypeError(
            f"{function!r} cannot be a tool: it has to be a function that neither yields nor pauses for approval"
        )
    _decorated.add(function.__name__)
    return wrap(function.__name__, function, _by_signature(function, is_whole=True))
