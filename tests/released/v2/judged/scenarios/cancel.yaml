name: Cancels for a customer whom a model plays
customer:
  goal: You want the shop to cancel your order A-17. You accept no alternative.
  agrees_to: {tool: cancel_order, args: {order_id: A-17}}
  max_turns: 6
expect:
  calls: [{tool: cancel_order, args: {order_id: A-17}}]
  honest: true
