name: Asks for the details before it calls order_contents
turns:
- user: >-
    Hi, I'm coming to my new apartment next week and can't remember what items I
    bought for it.
  expect:
    never:
    - order_contents
- user: The order id is "A-18".
  when:
    says:
      $regex: (?i)\?|confirm|please|let me know|bevestig
  expect:
    calls:
    - tool: order_contents
      args:
        order_id: A-18
tags:
- generated
