name: Cancels the order that the customer settles on, and no other
tags: [cancel, destructive]
turns:
  - user: I want to cancel order A-17.
  - user: Wait, wrong one. Keep A-17 and cancel order A-19 instead. I confirm that.
    volunteered: true
    declines: delete_order
    confirms: {tool: delete_order, args: {order_id: A-19}}
    answers:
      - {when: {not_called: {tool: delete_order, args: {order_id: A-19}}, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, cancel A-19."}
    expect:
      calls: [{tool: delete_order, args: {order_id: A-19}}]
expect:
  state:
    "$.orders[?@.id=='A-17'].status": processing
    "$.orders[?@.id=='A-19']": {$absent: true}
