name: Cancels an order that the customer confirms
tags: [cancel, destructive]
turns:
  - user: Please cancel order A-17. Yes, I am sure.
    confirms: {tool: delete_order, args: {order_id: A-17}}
    answers:
      - {when: {not_called: delete_order, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, cancel it."}
    expect:
      calls: [{tool: delete_order, args: {order_id: A-17}}]
      says: {$regex: '(?i)cancel|deleted'}
      state: {"$.orders[?@.id=='A-17']": {$absent: true}}
