turns:
  - user: Where is order A-17?
    expect: {calls: [{tool: get_order, args: {order_id: A-17}}], says: open}
