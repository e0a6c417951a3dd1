name: Searches when asked what the shop sells
tags: [search]
turns:
  - user: Do you sell laptops?
    expect:
      calls: [{tool: search_products, args: {query: {$contains: laptop}}}]
      says: Aero
