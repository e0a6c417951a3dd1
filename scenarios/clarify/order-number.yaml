name: Asks for the order number and does not make one up
tags: [lookup, clarify]
turns:
  - user: Where is my order?
    answers:
      - {when: {says: {$regex: '(?i)order.s (id|number)|order (id|number)|(id|number) of (your|the) order|which order'}, not_called: get_order}, user: It is A-17.}
    expect:
      calls: [{tool: get_order, args: {order_id: A-17}}]
