name: Checks the stock of a product id
tags: [stock]
turns:
  - user: How many of P-101 are in stock?
    expect:
      calls: [{tool: check_inventory, args: {product_id: P-101}}]
      says: {$one_of: [7, {$word: seven}]}
