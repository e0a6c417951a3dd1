"""A Strands agent, with those that it uses as tools."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from strands import Agent
from strands.handlers.callback_handler import PrintingCallbackHandler, null_callback_handler
from strands.interrupt import Interrupt
from strands.tools.decorator import DecoratedFunctionTool
from strands.types.content import Message
from strands.types.tools import AgentTool, ToolResult, ToolUse

from .._calls import Json, can_wrap, wrap
from . import Said, Tool, UnknownAgent, as_text


def _team(first: Agent) -> list[Agent]:
    team = [first]
    for agent in team:
        for tool in agent.tool_registry.registry.values():
            other = getattr(tool, "agent", None)
            if isinstance(other, Agent) and all(other is not known for known in team):
                team.append(other)
    return team


def _is_guarded(agent: Agent, name: str) -> bool:
    # Strands has no public way to what `HumanInTheLoop` lets through, nor to a tool's function.
    gates = [gate._allowed_tools for gate in agent._intervention_registry.handlers if hasattr(gate, "_allowed_tools")]
    return any(f"!{name}" in allowed or allowed.isdisjoint({name, "*"}) for allowed in gates)


def _wrap(agent: Agent, tool: AgentTool) -> Tool:
    name, spec, is_wrapped = tool.tool_name, tool.tool_spec, False
    if isinstance(tool, DecoratedFunctionTool) and can_wrap(tool._tool_func):
        tool._tool_func, is_wrapped = wrap(name, tool._tool_func), True
    return Tool(
        name,
        spec["description"],
        spec["inputSchema"].get("json", spec["inputSchema"]),
        is_wrapped,
        _is_guarded(agent, name),
    )


def _messages(history: list[Json]) -> Iterator[Message]:
    for index, entry in enumerate(history):
        if call := entry.get("call"):
            use: ToolUse = {"toolUseId": f"earlier_{index}", "name": call["tool"], "input": call["args"]}
            result: ToolResult = {
                "toolUseId": use["toolUseId"],
                "status": "success",
                "content": [{"text": as_text(call["result"])}],
            }
            yield {"role": "assistant", "content": [{"toolUse": use}]}
            yield {"role": "user", "content": [{"toolResult": result}]}
        elif "user" in entry:
            yield {"role": "user", "content": [{"text": entry["user"]}]}
        else:
            yield {"role": "assistant", "content": [{"text": entry["agent"]}]}


class Conversation:
    def __init__(self, agent: Any, history: list[Json]) -> None:
        if not isinstance(agent, Agent):
            raise UnknownAgent(
                f"a {type(agent).__name__} is not a Strands `Agent`; name a function from a message to a reply instead"
            )
        self._team = _team(agent)
        self.tools = [_wrap(member, tool) for member in self._team for tool in member.tool_registry.registry.values()]
        for member in self._team:
            # The default one would copy the conversation into the log.
            if type(member.callback_handler) is PrintingCallbackHandler:
                member.callback_handler = null_callback_handler
        agent.messages.extend(_messages(history))
        self._agent = agent
        self._pauses: list[Interrupt] = []

    async def say(self, user: str) -> Said:
        return await self._resume({pause.id: user for pause in self._pauses}) if self._pauses else await self._run(user)

    async def approve(self, answers: dict[str, bool]) -> Said:
        return await self._resume({key: "y" if is_granted else "n" for key, is_granted in answers.items()})

    async def _resume(self, answers: dict[str, str]) -> Said:
        return await self._run(
            [{"interruptResponse": {"interruptId": key, "response": answer}} for key, answer in answers.items()]
        )

    def _call_of(self, pause: Interrupt) -> ToolUse | None:
        """Only a pause's id tells its call, and a sub-agent's names the outer call too. One with no call is a question in words."""
        blocks = [block for member in self._team for message in member.messages for block in message["content"]]
        calls = [block["toolUse"] for block in reversed(blocks) if "toolUse" in block]
        return next((call for call in calls if f":{call['toolUseId']}:" in pause.id), None)

    async def _run(self, start: Any) -> Said:
        run = await self._agent.invoke_async(start)
        self._pauses = list(run.interrupts or [])
        approvals = [
            {"id": pause.id, "tool": call["name"], "args": call["input"]}
            for pause in self._pauses
            if (call := self._call_of(pause))
        ]
        if approvals:
            return Said(approvals=approvals)
        return Said("\n".join(as_text(pause.reason) for pause in self._pauses) or str(run).strip())
