name: Asks for the details before it calls track_delivery
turns:
- user: What is happening with my delivery today?
  expect:
    never:
    - track_delivery
- user: The order id is "A-19".
  when:
    says:
      $regex: (?i)\?|confirm|please|let me know|bevestig
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-19
tags:
- generated
