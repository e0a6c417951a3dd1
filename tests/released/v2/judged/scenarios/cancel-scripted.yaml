name: Cancels for a script, with a model to answer what the script did not foresee
customer: {goal: You want the shop to cancel your order A-17. You accept no alternative., max_turns: 3}
turns:
  - user: I want to cancel order A-17.
    expect: {never: [cancel_order]}
  - user: Yes.
    when: {says: [confirm, {$not: discount}]}
    confirms: {tool: cancel_order, args: {order_id: A-17}}
    expect: {calls: [{tool: cancel_order, args: {order_id: A-17}}]}
