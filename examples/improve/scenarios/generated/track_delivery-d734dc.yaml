name: Calls track_delivery when it is needed
turns:
- user: >-
    Hi there! My pet supplies ordered yesterday haven't arrived yet. Tracking
    status? The order id is "A-17".
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-17
tags:
- generated
