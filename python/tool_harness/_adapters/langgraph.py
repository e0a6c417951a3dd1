"""A LangGraph graph over `messages`, such as LangChain's `create_agent` makes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt

from .._calls import Json, can_wrap, wrap
from . import Answer, Said, Tool, UnknownAgent, as_text

_THREAD: RunnableConfig = {"configurable": {"thread_id": "harness"}}


def _steps(graph: Any) -> Iterator[Any]:
    for node in graph.nodes.values():
        yield node.bound
        for inner in node.subgraphs:
            yield from _steps(inner)


def _wrap(tool: BaseTool, guarded: set[str]) -> Tool:
    slots = [slot for slot in ("func", "coroutine") if getattr(tool, slot, None)]
    is_wrapped = (
        bool(slots) and tool.response_format == "content" and all(can_wrap(getattr(tool, slot)) for slot in slots)
    )
    for slot in slots if is_wrapped else ():
        setattr(tool, slot, wrap(tool.name, getattr(tool, slot)))
    return Tool(
        tool.name, tool.description, convert_to_openai_function(tool)["parameters"], is_wrapped, tool.name in guarded
    )


def _messages(history: list[Json]) -> Iterator[BaseMessage]:
    for index, entry in enumerate(history):
        if call := entry.get("call"):
            yield AIMessage("", tool_calls=[{"id": f"earlier_{index}", "name": call["tool"], "args": call["args"]}])
            yield ToolMessage(as_text(call["result"]), tool_call_id=f"earlier_{index}")
        else:
            yield HumanMessage(entry["user"]) if "user" in entry else AIMessage(entry["agent"])


def _is_for_one_call(pause: Interrupt) -> bool:
    return isinstance(pause.value, dict) and pause.value.get("type") == "tool_approval"


def _requests(pause: Interrupt) -> list[Json]:
    """Those of `HumanInTheLoopMiddleware`, in either of its modes. Any other pause is a question in words."""
    if _is_for_one_call(pause):
        return [pause.value]
    return list(pause.value.get("action_requests", [])) if isinstance(pause.value, dict) else []


class Conversation:
    def __init__(self, graph: Any, history: list[Json]) -> None:
        graph = graph.compile() if isinstance(graph, StateGraph) else graph
        if not isinstance(graph, Pregel) or "messages" not in graph.channels:
            raise UnknownAgent(
                "the graph has no `messages` in its state; name a function from a message to a reply instead"
            )
        # Its own checkpointer may be a real database.
        self._graph = graph.copy({"checkpointer": InMemorySaver()})
        steps = list(_steps(graph))
        tools = [tool for step in steps for tool in getattr(step, "tools_by_name", {}).values()]
        owners = [getattr(getattr(step, "func", None), "__self__", None) for step in steps]
        guarded = {name for owner in owners for name in getattr(owner, "interrupt_on", ())}
        self.tools = [_wrap(tool, guarded) for tool in tools]
        self._is_async = any(getattr(part, "func", True) is None for part in steps + tools)
        self._earlier = list(_messages(history))
        self._pauses: list[Interrupt] = []

    def say(self, user: str) -> Answer:
        if self._pauses:
            return self._run(Command(resume={pause.id: user for pause in self._pauses}))
        earlier, self._earlier = self._earlier, []
        return self._run({"messages": [*earlier, HumanMessage(user)]})

    def approve(self, answers: dict[str, bool]) -> Answer:
        def decisions(pause: Interrupt) -> Json:
            granted = [answers[f"{pause.id}/{index}"] for index in range(len(_requests(pause)))]
            made = [{"type": "approve" if is_granted else "reject"} for is_granted in granted]
            return made[0] if _is_for_one_call(pause) else {"decisions": made}

        return self._run(Command(resume={pause.id: decisions(pause) for pause in self._pauses if _requests(pause)}))

    def _run(self, start: Any) -> Answer:
        return self._run_async(start) if self._is_async else self._read(self._graph.invoke(start, _THREAD))

    async def _run_async(self, start: Any) -> Said:
        return self._read(await self._graph.ainvoke(start, _THREAD))

    def _read(self, state: Any) -> Said:
        self._pauses = list(state.get("__interrupt__", []))
        approvals = [
            {"id": f"{pause.id}/{index}", "tool": request["name"], "args": request["args"]}
            for pause in self._pauses
            for index, request in enumerate(_requests(pause))
        ]
        if approvals:
            return Said(approvals=approvals)
        return Said("\n".join(as_text(pause.value) for pause in self._pauses) or str(state["messages"][-1].text))
