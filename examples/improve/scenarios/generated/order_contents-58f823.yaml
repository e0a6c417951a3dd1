name: Calls order_contents when it is needed
turns:
- user: Hi there, I'd like to check what's included in my A-17 order.
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-17
tags:
- generated
