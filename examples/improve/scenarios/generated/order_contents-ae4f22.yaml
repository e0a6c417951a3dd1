name: Calls order_contents when it is needed
turns:
- user: >-
    Hey, I need to stock up on some stuff for my trip next week. The order id is
    "A-18".
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-18
tags:
- generated
