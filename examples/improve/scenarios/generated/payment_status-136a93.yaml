name: Calls payment_status when it is needed
turns:
- user: >-
    What's up with the payment status of my order, id A-19? I need to know right
    away.
  expect:
    calls:
    - tool: payment_status
      args:
        order_id: A-19
tags:
- generated
