name: Calls order_contents when it is needed
turns:
- user: "Just confirming: kettles are part of order A-17."
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-17
tags:
- generated
