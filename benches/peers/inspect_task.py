"""The benchmark's conversation, as an Inspect task."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState, generate, use_tools, user_message
from inspect_ai.tool import ToolDef


async def get_order(order_id: str) -> str:
    return '{"status":"shipped"}'


async def search(query: str) -> str:
    return '[{"name":"Laptop","price":999}]'


TOOLS = [
    ToolDef(get_order, description="Look up an order.", parameters={"order_id": "Its id."}),
    ToolDef(search, description="Search products.", parameters={"query": "Keywords."}),
]


@scorer(metrics=[mean()])
def both_calls() -> Scorer:
    async def compare(state: TaskState, order: Target) -> Score:
        made = []
        for message in state.messages:
            made += [{call.function: call.arguments} for call in getattr(message, "tool_calls", None) or []]
        return Score(value=made == [{"get_order": {"order_id": order.text}}, {"search": {"query": "laptop"}}])

    return compare


@task
def conversations(count: int) -> Task:
    orders = (f"A-{number}" for number in range(count))
    return Task(
        [Sample(f"Where is order {order}?", target=order) for order in orders],
        solver=[use_tools(TOOLS), generate(), user_message("Do you sell laptops?"), generate()],
        scorer=both_calls(),
    )
