name: Calls payment_status when it is needed
turns:
- user: >-
    Please check the payment status for order number A-18. I can't find it on my
    screen.
  expect:
    calls:
    - tool: payment_status
      args:
        order_id: A-18
tags:
- generated
