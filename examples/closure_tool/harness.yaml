# The tool is defined in main.rs, so this file needs no `tools`.
version: 2
model: {name: ollama/smollm2, temperature: 0, max_tokens: 200}
system: You are the assistant of a parcel service. You know no prices, so call a function to find one. After a tool result, tell the customer what it says.
