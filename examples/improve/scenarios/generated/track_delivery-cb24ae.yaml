name: Calls track_delivery when it is needed
turns:
- user: Hi, I'd like to check on my order A-17's delivery status as of Tuesday.
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-17
tags:
- generated
