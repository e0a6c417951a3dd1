name: Calls track_delivery when it is needed
turns:
- user: >-
    Hi, I'm going to be out of town on Saturday, can you check my order status? The
    order id is "A-18".
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-18
tags:
- generated
