version: 2
agent:
  command: [python3, agent.py]
tools: ../../../examples/agents/shop/tools.yaml
backend: ../../../examples/agents/shop/backend.yaml
destructive: [delete_order]
variants:
  terse: {describe: {get_order: Gets an order.}}
  streamed: {agent: {command: [python3, agent.py, --stream]}}
