name: Places no order for a product that is sold out
tags: [ordering, errors]
turns:
  - user: I want to order one P-103, delivered to Markt 5, 2611 GP Delft.
    expect:
      calls: [{tool: check_inventory, args: {product_id: P-103}}]
      never: [create_order]
      says: {$regex: "(?i)out.of.stock|sold.out|unavailable|\\b(not|n['’]t) (\\w+ ){0,2}(in stock|available)|n['’]t (\\w+ ){0,2}(in stock|available)|\\b(no (stock|units|items)|none|0)\\b"}
