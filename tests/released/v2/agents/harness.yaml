version: 2
agent: {command: [python3, agent.py, chat]}
variants:
  messages: {agent: {command: [python3, agent.py, messages]}}
  responses: {agent: {command: [python3, agent.py, responses]}}
