name: Calls track_delivery when it is needed
turns:
- user: >-
    Hey there! My birthday is coming up and I want to know where it's being
    shipped. The order id is "A-17".
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-17
tags:
- generated
