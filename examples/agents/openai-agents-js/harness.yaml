version: 2
agent: {node: ./agent.mjs, export: agent}
destructive: [delete_order]
confirmation: approval
