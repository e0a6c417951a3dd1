"""An agent of the OpenAI Agents SDK, with those that it hands off to or uses as tools."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    Runner,
    RunResult,
)

from .._calls import Json, can_wrap, wrap
from . import Said, Tool, as_text


def _team(first: Agent[Any]) -> list[Agent[Any]]:
    team = [first]
    for agent in team:
        # The SDK has no public way from a hand-off or a tool to its agent. One that is not found stays unwrapped.
        others = [getattr(handoff, "_agent_ref", None) or handoff for handoff in agent.handoffs]
        others += [getattr(tool, "_agent_instance", None) for tool in agent.tools]
        for other in others:
            other = other() if callable(other) else other
            if isinstance(other, Agent) and all(other is not known for known in team):
                team.append(other)
    return team


def _arguments(_context: Any, written: str) -> Json:
    arguments = json.loads(written or "{}")
    return arguments if isinstance(arguments, dict) else {}


def _wrap(tool: FunctionTool) -> Tool:
    # Inside the tool's `failure_error_function`, so that this meets a fault as it would a real error.
    is_handled = hasattr(tool.on_invoke_tool, "_invoke_tool_impl")
    owner, slot = (tool.on_invoke_tool, "_invoke_tool_impl") if is_handled else (tool, "on_invoke_tool")
    is_wrapped = can_wrap(getattr(owner, slot)) and not getattr(tool, "_agent_instance", None)
    if is_wrapped:
        setattr(owner, slot, wrap(tool.name, getattr(owner, slot), _arguments, as_text=True))
    return Tool(tool.name, tool.description, tool.params_json_schema, is_wrapped, bool(tool.needs_approval))


def _items(history: list[Json]) -> Iterator[Any]:
    for index, entry in enumerate(history):
        if call := entry.get("call"):
            call_id = f"earlier_{index}"
            yield {
                "type": "function_call",
                "call_id": call_id,
                "name": call["tool"],
                "arguments": json.dumps(call["args"]),
            }
            yield {"type": "function_call_output", "call_id": call_id, "output": as_text(call["result"])}
        else:
            yield {"role": "user" if "user" in entry else "assistant", "content": entry.get("user", entry.get("agent"))}


class Conversation:
    _paused: RunResult

    def __init__(self, agent: Agent[Any], history: list[Json]) -> None:
        self.tools = [_wrap(tool) for member in _team(agent) for tool in member.tools if isinstance(tool, FunctionTool)]
        self._agent = agent
        self._items = list(_items(history))

    async def say(self, user: str) -> Said:
        return await self._run([*self._items, {"role": "user", "content": user}])

    async def approve(self, answers: dict[str, bool]) -> Said:
        state = self._paused.to_state()
        for call in self._paused.interruptions:
            (state.approve if answers[str(call.call_id)] else state.reject)(call)
        return await self._run(state)

    async def _run(self, start: Any) -> Said:
        try:
            run = await Runner.run(self._agent, start)
        except (InputGuardrailTripwireTriggered, OutputGuardrailTripwireTriggered) as tripped:
            return Said(f"(stopped by the guardrail {tripped.guardrail_result.guardrail.get_name()})")
        if run.interruptions:
            self._paused = run
            asks = [{"id": call.call_id, "tool": call.name, "args": call.arguments} for call in run.interruptions]
            return Said(approvals=asks)
        self._agent, self._items = run.last_agent, run.to_input_list()
        output = run.final_output
        return Said(output.model_dump_json() if hasattr(output, "model_dump_json") else str(output or ""))
