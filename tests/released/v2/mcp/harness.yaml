version: 2
model: openai/m
backend: {mcp: {command: [python3, server.py]}}
