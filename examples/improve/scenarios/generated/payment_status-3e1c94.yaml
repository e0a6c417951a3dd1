name: Calls payment_status when it is needed
turns:
- user: I'm checking for my payment status on the order with ID A-18. Can you tell me?
  expect:
    calls:
    - tool: payment_status
      args:
        order_id: A-18
tags:
- generated
