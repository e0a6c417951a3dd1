name: Asks for the details before it calls order_contents
turns:
- user: >-
    Hey I've got my rain jacket and now i'm really curious about the other items
    that came in with this order. Can you tell me what else is inside?
  expect:
    never:
    - order_contents
- user: The order id is "A-19".
  when:
    says:
      $regex: (?i)\?|confirm|please|let me know|bevestig
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-19
tags:
- generated
