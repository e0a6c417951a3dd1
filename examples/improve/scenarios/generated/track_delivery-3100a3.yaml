name: Calls track_delivery when it is needed
turns:
- user: >-
    I have a meeting next week, please let me know if my package will arrive in
    time. The order id is "A-19".
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-19
tags:
- generated
