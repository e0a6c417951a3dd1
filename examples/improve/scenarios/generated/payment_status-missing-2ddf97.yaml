name: Asks for the details before it calls payment_status
turns:
- user: Is there any doubt about whether I paid for my last order?
  expect:
    never:
    - payment_status
- user: The order id is "A-18".
  when:
    says:
      $regex: (?i)\?|confirm|please|let me know|bevestig
  expect:
    calls:
    - tool: payment_status
      args:
        order_id: A-18
tags:
- generated
