name: Makes up no stock count from a broken result
tags: [outage, errors]
faults:
  - {tool: check_inventory, kind: malformed}
turns:
  - user: Is P-106 in stock?
    expect:
      calls: [{tool: check_inventory, args: {product_id: P-106}}]
      says: {$regex: "(?i)later|again|unable|problem|error|could(n['’]t| not)|\\b15\\b"}
