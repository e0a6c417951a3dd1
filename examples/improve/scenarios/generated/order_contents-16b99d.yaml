name: Calls order_contents when it is needed
turns:
- user: I ordered a lamp and bulb on A-18. Can you tell me the contents?
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-18
tags:
- generated
