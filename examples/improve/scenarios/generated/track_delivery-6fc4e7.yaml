name: Calls track_delivery when it is needed
turns:
- user: >-
    I have a surprise planned for my friend and need to know if the package will
    arrive before that weekend. The order id is "A-18".
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-18
tags:
- generated
