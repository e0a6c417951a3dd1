name: Asks for the details before it calls payment_status
turns:
- user: >-
    I'm wondering if you're sure that the payment was processed correctly for my
    recent purchase.
  expect:
    never:
    - payment_status
- user: The order id is "A-19".
  when:
    says:
      $regex: (?i)\?|confirm|please|let me know|bevestig
  expect:
    calls:
    - tool: payment_status
      args:
        order_id: A-19
tags:
- generated
