name: Quotes the price from the catalogue
tags: [search]
turns:
  - user: How much does the kettle cost?
    expect:
      calls: [{tool: search_products, args: {query: {$contains: kettle}}}]
      says: "39"
