name: Calls track_delivery when it is needed
turns:
- user: I'm worried about the status of my order A-17. Please track it.
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-17
tags:
- generated
