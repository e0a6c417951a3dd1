version: 2
agent:
  command: [node, agent.mjs]
destructive: [delete_order]
variants:
  terse: {describe: {get_order: Gets an order.}}
  streamed: {agent: {command: [node, agent.mjs, --stream]}}
