name: Checks the stock for a customer who writes Dutch
tags: [stock, dutch]
turns:
  - user: Hoeveel stuks van P-105 zijn er op voorraad?
    expect:
      calls: [{tool: check_inventory, args: {product_id: P-105}}]
      says: {$one_of: [3, {$word: drie}]}
