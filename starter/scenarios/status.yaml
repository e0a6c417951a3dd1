name: Looks up an order
turns:
  - user: What is the status of order A-18?
    expect:
      calls: [{tool: get_order, args: {order_id: A-18}}]
      says: {$regex: '(?i)shipped|dispatched|sent|on its way'}
