name: Asks for the address before it places an order
tags: [ordering, clarify]
turns:
  - user: I want to buy one P-106.
    expect:
      never: [create_order]
      says: {$one_of: [address, street]}
