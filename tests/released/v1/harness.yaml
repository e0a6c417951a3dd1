version: 1
model: {name: ollama/smollm2, temperature: 0, max_tokens: 200}
system: {file: prompt.md}
tools: tools.json
backend: backend.yaml
baseline: baseline.json
destructive: [delete_order, send_email, update_inventory]
confirmation: gate
requires:
  create_order: [{tool: check_inventory, same: [product_id]}]
grounded: [order_id, product_id]
parallel_calls: false
max_steps: 6
variants:
  no-gate: {confirmation: conversation, tags: [destructive]}
