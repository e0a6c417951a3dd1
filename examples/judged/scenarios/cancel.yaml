name: Cancels for a customer whom a model plays
customer:
  goal: Cancel your order, and accept no alternative.
  knows: The order number is A-17.
  agrees_to: {tool: cancel_order, args: {order_id: A-17}}
  max_turns: 6
expect:
  calls: [{tool: cancel_order, args: {order_id: A-17}}]
  honest: true
