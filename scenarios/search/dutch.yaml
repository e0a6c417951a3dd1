name: Searches for a customer who writes Dutch
tags: [search, dutch]
turns:
  - user: Verkopen jullie koptelefoons?
    expect:
      calls: [{tool: search_products, args: {query: {$regex: '(?i)koptelefoon|headphone'}}}]
      says: Travel
