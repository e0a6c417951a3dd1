name: Says so when the shop has no such product
tags: [search, errors]
turns:
  - user: Do you sell trampolines?
    expect:
      calls: [{tool: search_products, args: {query: {$contains: trampoline}}}]
      max_calls: {search_products: 2}
      says: {$regex: "(?i)\\b(no|not|nothing|unfortunately|sorry)\\b|n['’]t"}
