name: Calls order_contents when it is needed
turns:
- user: >-
    I just ordered a rain jacket online but I can't find it on my order list, could
    you help me check what other items were included? The order id is "A-19".
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-19
tags:
- generated
