"""A pydantic-ai agent, with the functions of its toolsets."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import ReinjectSystemPrompt
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.toolsets import (
    AbstractToolset,
    ApprovalRequiredToolset,
    CombinedToolset,
    FunctionToolset,
    PrefixedToolset,
    RenamedToolset,
    WrapperToolset,
)
from pydantic_core import to_json

from .._calls import Json, can_wrap, wrap
from . import Said, Tool, UnknownAgent


def _renamed(toolset: AbstractToolset[Any], name: str) -> str:
    if isinstance(toolset, RenamedToolset):
        return next((new for new, old in toolset.name_map.items() if old == name), name)
    return f"{toolset.prefix}_{name}" if isinstance(toolset, PrefixedToolset) else name


def _wrap(toolset: AbstractToolset[Any], shown: Callable[[str], str] = str, is_guarded: bool = False) -> Iterator[Tool]:
    """`shown` gives the name under which the model sees a tool of this set."""
    if isinstance(toolset, WrapperToolset):
        is_guarded = is_guarded or isinstance(toolset, ApprovalRequiredToolset)
        yield from _wrap(toolset.wrapped, lambda name: shown(_renamed(toolset, name)), is_guarded)
    elif isinstance(toolset, CombinedToolset):
        for inner in toolset.toolsets:
            yield from _wrap(inner, shown, is_guarded)
    elif isinstance(toolset, FunctionToolset):
        for tool in toolset.tools.values():
            name, schema = shown(tool.name), tool.function_schema
            is_wrapped = can_wrap(schema.function)
            if is_wrapped:
                schema.function = wrap(name, schema.function)
            yield Tool(
                name, tool.description or "", schema.json_schema, is_wrapped, is_guarded or bool(tool.requires_approval)
            )


def _messages(history: list[Json]) -> Iterator[ModelMessage]:
    for index, entry in enumerate(history):
        if call := entry.get("call"):
            yield ModelResponse([ToolCallPart(call["tool"], call["args"], f"earlier_{index}")])
            yield ModelRequest([ToolReturnPart(call["tool"], call["result"], f"earlier_{index}")])
        else:
            yield (
                ModelRequest([UserPromptPart(entry["user"])])
                if "user" in entry
                else ModelResponse([TextPart(entry["agent"])])
            )


class Conversation:
    def __init__(self, agent: Any, history: list[Json]) -> None:
        if not isinstance(agent, AbstractAgent):
            raise UnknownAgent(f"a {type(agent).__name__} is not an agent; name pydantic-ai's `Agent`")
        self.tools = [tool for toolset in agent.toolsets for tool in _wrap(toolset)]
        self._agent = agent
        self._messages = list(_messages(history))
        # Many programs allow a pause only when they call `run`. An agent with output validators cannot, and refuses.
        has_validators = getattr(getattr(agent, "wrapped", agent), "_output_validators", True)
        self._output_type: Any = None if has_validators else [agent.output_type, DeferredToolRequests]
        # With any history, the framework takes the system prompt to be in it.
        self._capabilities: list[Any] = [ReinjectSystemPrompt()] if history else []

    async def say(self, user: str) -> Said:
        return await self._run(user, None)

    async def approve(self, answers: dict[str, bool]) -> Said:
        return await self._run(None, DeferredToolResults(approvals={**answers}))

    async def _run(self, user: str | None, answers: DeferredToolResults | None) -> Said:
        run = await self._agent.run(
            user,
            message_history=self._messages,
            deferred_tool_results=answers,
            output_type=self._output_type,
            capabilities=self._capabilities,
        )
        self._messages, output = run.all_messages(), run.output
        if not isinstance(output, DeferredToolRequests):
            return Said(output if isinstance(output, str) else to_json(output, fallback=str).decode())
        if output.calls:
            raise UnknownAgent(
                f"`{output.calls[0].tool_name}` runs outside the agent; name a function from a message to a reply instead"
            )
        return Said(
            approvals=[
                {"id": call.tool_call_id, "tool": call.tool_name, "args": call.args_as_dict()}
                for call in output.approvals
            ]
        )
