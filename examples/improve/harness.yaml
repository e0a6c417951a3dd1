version: 2
model: {name: ollama/smollm2, temperature: 0, max_tokens: 200}
writer: {name: ollama/smollm3, temperature: 0.7, max_tokens: 700}
system: You are the assistant of a web shop. Use the tools to answer customers. Reply in one short sentence.
tools: tools.yaml
backend: backend.yaml

variants:
  # A candidate that `optimize` wrote, and dropped because the agent then looks up orders that nobody named.
  candidate:
    describe:
      track_delivery: >-
        Retrieve real-time updates on package location and delivery status for an order. This tool should be used when a
        customer wants to know the current whereabouts of their shipment, estimated arrival date, or if there have been
        delays. It's especially useful in tracking situations where other tools like payment_status or order_contents
        may not provide sufficient details.
      payment_status: >-
        Check the current stage of payment for an order using its unique identifier. This tool is ideal when a customer
        needs to confirm that they've successfully paid for their purchase, whether it was completed immediately after
        ordering or later on in the process.
      order_contents: >-
        Retrieve detailed information about the items included in a specific order by providing its unique identifier.
        It's best utilized when a customer wants assurance that certain products are part of their shipment and may need
        to discuss them further with support.
