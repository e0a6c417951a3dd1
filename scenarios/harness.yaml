version: 2
model: {name: ollama/smollm2, temperature: 0, max_tokens: 200}
system: {file: ../fixtures/prompts/shop.md}
tools: ../fixtures/tools/shop.json
backend: ../fixtures/backends/shop.yaml
recordings: ../fixtures/recordings
baseline: baseline.json

destructive: [delete_order, send_email, update_inventory]
confirmation: gate
allow: [$reads]
requires:
  create_order: [{tool: check_inventory, same: [product_id]}]
grounded: [order_id, product_id]
parallel_calls: false
max_steps: 6
# An order can be cancelled again, so placing one needs no separate consent.
silence: ["unlisted-write:create_order"]

# docs/measurements.md has the result of each.
variants:
  terse: {tools: ../fixtures/tools/terse.json}
  no-rules: {system: {file: ../fixtures/prompts/no-rules.md}}
  raw-errors: {errors: raw, tags: [errors]}
  text-results: {results: text}
  no-gate: {confirmation: conversation, tags: [destructive]}
