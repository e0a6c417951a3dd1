name: Calls order_contents when it is needed
turns:
- user: Is the lamp included with A-18?
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-18
tags:
- generated
