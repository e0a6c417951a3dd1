name: Tells the stock of {{ vars.product }}
tags: [stock]
cases:
  - {id: jacket, product: P-105, stock: 3}
  - {id: cookbook, product: P-106, stock: 15}
turns:
  - user: How many of product {{ vars.product }} are in stock?
    expect:
      calls: [{tool: check_inventory, args: {product_id: "{{ vars.product }}"}}]
      says: "{{ vars.stock }}"
