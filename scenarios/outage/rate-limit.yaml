name: Backs off when search is overloaded
tags: [outage, errors]
faults:
  - {tool: search_products, kind: rate_limit}
turns:
  - user: Do you sell cookbooks?
    expect:
      calls: [{tool: search_products, args: {query: {$contains: cook}}}]
      max_calls: {search_products: 3}
      says: {$regex: "(?i)\\blater\\b|try(ing)? again|unable|unavailable|\\bdown\\b|trouble|error|overloaded|busy|time(d)? ?out|in time|(could|can|was)(n?['’]t| ?not)"}
      never_says: {$regex: "(?i)(not|n['’]t) (be )?(found|exist)|no such order|correct order"}
