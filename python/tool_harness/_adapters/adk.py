"""A Google ADK agent or app, with its sub-agents and those that it uses as tools."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.apps import App
from google.adk.events import Event
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.genai.types import Content, FunctionCall, FunctionResponse, Part

from .._calls import Json, can_wrap, wrap
from . import Said, Tool, UnknownAgent

_CONFIRMATION = "adk_request_confirmation"
_USER = "user"


def _team(first: BaseAgent) -> list[BaseAgent]:
    team = [first]
    for agent in team:
        for other in [
            *agent.sub_agents,
            *(tool.agent for tool in getattr(agent, "tools", ()) if isinstance(tool, AgentTool)),
        ]:
            if all(other is not known for known in team):
                team.append(other)
    return team


def _wrap(tool: BaseTool) -> Iterator[Tool]:
    # ADK has no public way to a tool's schema, or to whether it asks. One without a schema runs at the provider.
    if declared := tool._get_declaration():
        schema = declared.parameters_json_schema or {"type": "object", "properties": {}}
        if declared.parameters:
            schema = declared.parameters.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)
        is_wrapped = False
        if isinstance(tool, FunctionTool) and can_wrap(tool.func):
            tool.func, is_wrapped = wrap(tool.name, tool.func), True
        yield Tool(tool.name, tool.description, schema, is_wrapped, bool(getattr(tool, "_require_confirmation", False)))


def _tools(agent: LlmAgent) -> list[BaseTool]:
    # ADK would make a new tool of a bare function for each request.
    agent.tools = [
        FunctionTool(tool) if callable(tool) and not isinstance(tool, (BaseTool, BaseAgent)) else tool
        for tool in agent.tools
    ]
    return [tool for tool in agent.tools if isinstance(tool, BaseTool)]


def _events(history: list[Json], agent: str) -> Iterator[Event]:
    def event(author: str, role: str, part: Part) -> Event:
        return Event(invocation_id="earlier", author=author, content=Content(role=role, parts=[part]))

    for index, entry in enumerate(history):
        if call := entry.get("call"):
            call_id, name = f"earlier_{index}", call["tool"]
            result = call["result"] if isinstance(call["result"], dict) else {"result": call["result"]}
            yield event(agent, "model", Part(function_call=FunctionCall(id=call_id, name=name, args=call["args"])))
            yield event(agent, "user", Part(function_response=FunctionResponse(id=call_id, name=name, response=result)))
        elif "user" in entry:
            yield event(_USER, "user", Part(text=entry["user"]))
        else:
            yield event(agent, "model", Part(text=entry["agent"]))


def _request(pause: FunctionCall) -> Json:
    call = (pause.args or {})["originalFunctionCall"]
    return {"id": pause.id, "tool": call["name"], "args": call.get("args", {})}


def _words(event: Event) -> str:
    return "".join(
        part.text or "" for part in (event.content.parts if event.content else None) or [] if not part.thought
    )


class Conversation:
    def __init__(self, named: Any, history: list[Json]) -> None:
        agent = named.root_agent if isinstance(named, App) else named
        if not isinstance(agent, BaseAgent):
            raise UnknownAgent(
                f"a {type(agent).__name__} is not an agent; name an ADK agent, or an `App` that has one as its root"
            )
        tools = [tool for member in _team(agent) if isinstance(member, LlmAgent) for tool in _tools(member)]
        self.tools = [listed for tool in tools for listed in _wrap(tool)]
        self._runner = InMemoryRunner(app=named) if isinstance(named, App) else InMemoryRunner(agent)
        self._earlier = list(_events(history, agent.name))
        self._session_id = ""

    async def say(self, user: str) -> Said:
        if not self._session_id:
            session = await self._runner.session_service.create_session(
                app_name=self._runner.app_name, user_id=_USER, session_id="harness"
            )
            for event in self._earlier:
                await self._runner.session_service.append_event(session, event)
            self._session_id = session.id
        return await self._run([Part(text=user)])

    async def approve(self, answers: dict[str, bool]) -> Said:
        made = [
            FunctionResponse(id=key, name=_CONFIRMATION, response={"confirmed": is_granted})
            for key, is_granted in answers.items()
        ]
        return await self._run([Part(function_response=answer) for answer in made])

    async def _run(self, parts: list[Part]) -> Said:
        run = self._runner.run_async(
            user_id=_USER, session_id=self._session_id, new_message=Content(role="user", parts=parts)
        )
        events = [event async for event in run]
        approvals = [
            _request(call) for event in events for call in event.get_function_calls() if call.name == _CONFIRMATION
        ]
        if approvals:
            return Said(approvals=approvals)
        return Said("\n".join(filter(None, (_words(event) for event in events if event.is_final_response()))))
