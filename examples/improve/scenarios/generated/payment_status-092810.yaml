name: Calls payment_status when it is needed
turns:
- user: Hi, I want to check if my order with id A-17 is paid.
  expect:
    calls:
    - tool: payment_status
      args:
        order_id: A-17
tags:
- generated
