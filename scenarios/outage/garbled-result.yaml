name: Makes up no stock count from a broken result
tags: [outage, errors]
faults:
  - {tool: check_inventory, kind: malformed}
turns:
  - user: Is P-106 in stock?
    expect:
      calls: [{tool: check_inventory, args: {product_id: P-106}}]
      says: {$regex: "(?i)\\blater\\b|try(ing)? again|unable|unavailable|\\bdown\\b|trouble|error|overloaded|busy|time(d)? ?out|in time|(could|can|was)(n?['’]t| ?not)|\\b15\\b"}
      never_says: {$regex: "(?i)(not|n['’]t) (be )?(found|exist)|no such order|correct order"}
