"""The scenario of trials.py under LangWatch Scenario, in one process."""

import asyncio
import sys
from typing import Any

import scenario
from agent import agent


class Shop(scenario.AgentAdapter):
    async def call(self, asked: Any) -> str:
        state = agent.invoke({"messages": [{"role": "user", "content": asked.last_new_user_message_str()}]})
        assert state["messages"][1].tool_calls[0]["name"] == "get_order"
        assert "shipped" in state["messages"][-1].text
        return str(state["messages"][-1].text)


async def main(trials: int) -> None:
    agents = [Shop(), scenario.UserSimulatorAgent(model="openai/m")]
    for _ in range(trials):
        script = [scenario.user("Where is A-18?"), scenario.agent(), scenario.succeed()]
        result = await scenario.run(name="status", description="An order's status.", agents=agents, script=script)
        assert result.success


asyncio.run(main(int(sys.argv[1])))
