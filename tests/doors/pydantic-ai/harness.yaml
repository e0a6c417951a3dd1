version: 2
agent:
  command: [python3, agent.py]
destructive: [delete_order]
variants:
  terse: {describe: {get_order: Gets an order.}}
  streamed: {agent: {command: [python3, agent.py, --stream]}}
