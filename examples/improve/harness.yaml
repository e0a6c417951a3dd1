version: 2
model: {name: ollama/smollm2, temperature: 0, max_tokens: 200}
writer: {name: ollama/smollm3, temperature: 0.7, max_tokens: 700}
system: You are the assistant of a web shop. Use the tools to answer customers. Reply in one short sentence.
tools: tools.yaml
backend: backend.yaml
