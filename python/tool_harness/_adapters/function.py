"""A function from a message to a reply, sync or async. If it takes `history`, it gets the earlier chat messages."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from .._calls import Json
from . import Answer, Said, Tool, UnknownAgent


class Conversation:
    def __init__(self, function: Callable[..., Any], history: list[Json]) -> None:
        self.tools: list[Tool] = []
        self._function = function
        self._takes_history = "history" in inspect.signature(function).parameters
        if any("call" in entry or not self._takes_history for entry in history):
            raise UnknownAgent(
                "a function gets a scenario's `history` only by a parameter of that name, and without calls"
            )
        self._messages = [
            {"role": "user" if "user" in entry else "assistant", "content": entry.get("user", entry.get("agent"))}
            for entry in history
        ]

    def say(self, user: str) -> Answer:
        reply = self._function(user, history=list(self._messages)) if self._takes_history else self._function(user)
        return self._heard_later(user, reply) if inspect.isawaitable(reply) else self._heard(user, reply)

    def approve(self, answers: dict[str, bool]) -> Said:
        raise UnknownAgent("a function asks for no approvals")

    async def _heard_later(self, user: str, reply: Awaitable[Any]) -> Said:
        return self._heard(user, await reply)

    def _heard(self, user: str, reply: Any) -> Said:
        if not isinstance(reply, str):
            raise UnknownAgent(
                f"the function returned a {type(reply).__qualname__}; return the text that the customer reads"
            )
        self._messages += [{"role": "user", "content": user}, {"role": "assistant", "content": reply}]
        return Said(reply)
