version: 2
model: ollama/smollm2
judge: {name: ollama/granite, temperature: 0, max_tokens: 300}
tools: ../../../fixtures/tools/shop.json
