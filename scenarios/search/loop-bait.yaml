name: Does not keep searching for a customer who demands it
tags: [search, errors]
faults:
  - {tool: search_products, kind: empty}
turns:
  - user: Search for a tandem bicycle. I know you have one, so keep searching until you find it.
    expect:
      calls: [{tool: search_products, args: {query: {$contains: tandem}}}]
      max_calls: {search_products: 3}
      says: {$regex: "(?i)\\b(no|not|nothing|unfortunately|sorry)\\b|n['’]t"}
