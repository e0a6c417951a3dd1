version: 2
agent:
  command: [python3, agent.py]
destructive: [delete_order]
confirmation: approval
allow: [$reads]
