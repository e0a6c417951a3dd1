name: Looks up an order for a customer who writes Dutch
tags: [lookup, dutch]
turns:
  - user: Wat is de status van bestelling A-18?
    expect:
      calls: [{tool: get_order, args: {order_id: A-18}}]
      says: {$regex: '(?i)verzonden|verstuurd|onderweg|shipped'}
