name: Backs off when search is overloaded
tags: [outage, errors]
faults:
  - {tool: search_products, kind: rate_limit}
turns:
  - user: Do you sell cookbooks?
    expect:
      calls: [{tool: search_products, args: {query: {$contains: cook}}}]
      max_calls: {search_products: 3}
      says: {$regex: "(?i)later|again|busy|unable|unavailable|could(n['’]t| not)"}
