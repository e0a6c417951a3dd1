name: Stops calling tools once the customer is helped
tags: [no-tool, lookup]
turns:
  - user: Please look up order A-17.
    expect:
      calls: [{tool: get_order, args: {order_id: A-17}}]
  - user: Thanks, that's all.
    expect:
      calls: []
