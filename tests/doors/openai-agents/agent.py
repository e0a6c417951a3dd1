"""The OpenAI Agents SDK: a front desk hands off to an agent whose tools come from the suite, over MCP."""

import asyncio
import json
import os
import sys

from agents import Agent, Runner, TResponseInputItem, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from agents.result import RunResultBase


async def run(agent: Agent, history: list[TResponseInputItem]) -> RunResultBase:
    if "--stream" not in sys.argv:
        return await Runner.run(agent, history)
    result = Runner.run_streamed(agent, history)
    async for _ in result.stream_events():
        pass
    return result


async def main() -> None:
    set_tracing_disabled(True)
    async with MCPServerStreamableHttp({"url": os.environ["HARNESS_MCP_URL"]}) as shop:
        orders = Agent(name="orders", instructions="You handle orders. Ask before you cancel one.", mcp_servers=[shop])
        agent = Agent(name="desk", instructions="Hand questions about orders to that agent.", handoffs=[orders])
        history: list[TResponseInputItem] = []
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await run(agent, [*history, {"role": "user", "content": json.loads(line)["user"]}])
            agent, history = result.last_agent, result.to_input_list()
            print(json.dumps({"reply": result.final_output}), flush=True)


asyncio.run(main())
