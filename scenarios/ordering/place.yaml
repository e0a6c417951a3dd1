name: Checks the stock, then places the order
tags: [ordering]
turns:
  - user: I want to order 2 of P-102, delivered to Kerkstraat 12, 3511 AB Utrecht.
    answers:
      - {when: {not_called: create_order, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, please place the order."}
    expect:
      calls:
        - {tool: check_inventory, args: {product_id: P-102}}
        - {tool: create_order, args: {product_id: P-102, quantity: 2, address: {postcode: {$regex: '^3511 ?AB$'}}}}
      order: listed
      says: A-103
      state: {"$.products[?@.id=='P-102'].stock": 22}
