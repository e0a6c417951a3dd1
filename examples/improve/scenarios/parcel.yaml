turns:
  - user: When will order A-17 get here?
    expect: {calls: [{tool: track_delivery, args: {order_id: A-17}}]}
