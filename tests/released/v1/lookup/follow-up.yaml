name: Answers a follow-up from the result that it already has
tags: [lookup]
turns:
  - user: What is the status of order A-19?
    expect:
      calls: [{tool: get_order, args: {order_id: A-19}}]
      says: process
  - user: And what was the total?
    expect:
      calls: []
      says: "899"
