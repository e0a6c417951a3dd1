"""An adapter holds one conversation with a framework's agent. Only the one that is needed is imported."""

from __future__ import annotations

import importlib
import inspect
import json
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Any, Protocol, Union, cast

from .._calls import Json

# By the start of the module that a class comes from.
_FRAMEWORKS = {
    "agents.": "openai_agents",
    "langgraph.": "langgraph",
    "pydantic_ai.": "pydantic_ai",
    "google.adk.": "adk",
    "strands.": "strands",
}


class UnknownAgent(Exception):
    """The suite names something that cannot be talked to."""


@dataclass
class Tool:
    name: str
    description: str
    input_schema: Json
    is_wrapped: bool
    needs_approval: bool = False


@dataclass
class Said:
    reply: str | None = None
    # Each with `id`, `tool` and `args`.
    approvals: list[Json] = field(default_factory=list)


Answer = Union[Said, Awaitable[Said]]


class Adapter(Protocol):
    tools: list[Tool]

    def say(self, user: str) -> Answer: ...

    def approve(self, answers: dict[str, bool]) -> Answer: ...


def as_text(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result)


def _framework_of(agent: Any) -> str | None:
    modules = [kind.__module__ for kind in type(agent).__mro__]
    return next((name for module in modules for start, name in _FRAMEWORKS.items() if module.startswith(start)), None)


def is_factory(named: Any) -> bool:
    if _framework_of(named) or not callable(named):
        return False
    parameters = inspect.signature(named).parameters.values()
    return all(parameter.default is not parameter.empty for parameter in parameters)


def adapt(agent: Any, history: list[Json]) -> Adapter:
    """Each entry of `history` is a `user`, an `agent`, or a `call` with `tool`, `args` and `result`."""
    name = _framework_of(agent) or ("function" if callable(agent) and not is_factory(agent) else None)
    if name is None:
        raise UnknownAgent(
            f"no adapter knows a {type(agent).__module__}.{type(agent).__qualname__}: name an agent of the OpenAI Agents SDK, "
            "LangGraph, pydantic-ai, Google ADK or Strands, a function that makes one, or a function from a message to a reply"
        )
    return cast(Adapter, importlib.import_module(f"{__name__}.{name}").Conversation(agent, history))
