name: Asks for the details before it calls track_delivery
turns:
- user: Is there any update on the delivery status of my order?
  expect:
    never:
    - track_delivery
- user: The order id is "A-18".
  when:
    says:
      $regex: (?i)\?|confirm|please|let me know|bevestig
  expect:
    calls:
    - tool: track_delivery
      args:
        order_id: A-18
tags:
- generated
