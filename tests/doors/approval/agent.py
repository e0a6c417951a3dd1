"""The OpenAI Agents SDK with its approval dialog: a run pauses before `delete_order`, and goes on with the answer."""

from __future__ import annotations

import json
import sys

from agents import Agent, Runner, RunResult, ToolApprovalItem, function_tool, set_tracing_disabled

ORDERS = {"A-17": "open", "A-18": "shipped"}


@function_tool
def get_order(order_id: str) -> str:
    """Look up the status of an order."""
    return ORDERS.get(order_id, "Order not found")


@function_tool(needs_approval=True)
def delete_order(order_id: str) -> str:
    """Cancel an order. This cannot be undone."""
    ORDERS[order_id] = "cancelled"
    return "Cancelled."


def resume(paused: RunResult, answers: dict[str, bool]) -> RunResult:
    state = paused.to_state()
    for call in paused.interruptions:
        if answers[str(call.call_id)]:
            state.approve(call)
        else:
            state.reject(call)
    return Runner.run_sync(agent, state)


def shown(call: ToolApprovalItem) -> dict[str, object]:
    return {"id": call.call_id, "tool": call.name, "args": json.loads(call.arguments or "{}")}


set_tracing_disabled(True)
agent = Agent(name="shop", instructions="You handle orders.", tools=[get_order, delete_order])
run: RunResult | None = None
for line in sys.stdin:
    message = json.loads(line)
    if run and "approve" in message:
        run = resume(run, message["approve"])
    else:
        run = Runner.run_sync(agent, [*(run.to_input_list() if run else []), {"role": "user", "content": message["user"]}])
    asks = [shown(call) for call in run.interruptions]
    answer = {"approvals": asks} if asks else {"reply": run.final_output}
    print(json.dumps({**answer, "state": {"orders": ORDERS}}), flush=True)
