version: 2
agent:
  command: [python3, agent.py]
