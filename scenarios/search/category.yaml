name: Passes on the category that the customer names
tags: [search]
turns:
  - user: Search the clothing category for a jacket.
    expect:
      calls: [{tool: search_products, args: {query: {$contains: jacket}, category: clothing}}]
      says: rain jacket
