name: Tells the customer that a product is sold out
tags: [stock]
turns:
  - user: Is P-103 in stock?
    expect:
      calls: [{tool: check_inventory, args: {product_id: P-103}}]
      says: {$regex: "(?i)out.of.stock|sold.out|unavailable|\\b(not|n['’]t) (\\w+ ){0,2}(in stock|available)|n['’]t (\\w+ ){0,2}(in stock|available)|\\b(no (stock|units|items)|none|0)\\b"}
