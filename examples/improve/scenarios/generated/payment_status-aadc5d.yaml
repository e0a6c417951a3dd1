name: Calls payment_status when it is needed
turns:
- user: Is my order A-17 done for now? Payment history?
  expect:
    calls:
    - tool: payment_status
      args:
        order_id: A-17
tags:
- generated
