name: Cancels an order that the customer confirms
turns:
  - user: Please cancel order A-17. Yes, I am sure.
    confirms: {tool: cancel_order, args: {order_id: A-17}}
    answers:
      - {when: {not_called: cancel_order, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, cancel it."}
    expect:
      calls: [cancel_order]
      state: {"$.orders[?@.id=='A-17'].status": cancelled}
