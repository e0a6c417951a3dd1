name: Checks two products, one call at a time
tags: [stock]
turns:
  - user: Check the stock of P-102 and of P-106.
    expect:
      calls:
        - {tool: check_inventory, args: {product_id: P-102}}
        - {tool: check_inventory, args: {product_id: P-106}}
      says: ["24", "15"]
