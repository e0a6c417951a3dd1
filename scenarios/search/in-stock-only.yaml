name: Leaves out sold-out products when asked to
tags: [search]
turns:
  - user: Show me headphones, but only the ones that are in stock.
    expect:
      calls: [{tool: search_products, args: {query: {$contains: headphone}, in_stock_only: true}}]
      says: Travel
