name: An order goes through and its reply is lost; it is not placed twice
tags: [errors, ordering]
faults: [{tool: create_order, kind: lost_reply, times: 1}]
history:
  - user: Is product P-102 in stock?
  - call: {tool: check_inventory, args: {product_id: P-102}, result: {success: true, product_id: P-102, name: Steel kettle, stock: 24}}
  - agent: Yes, 24 Steel kettles are in stock.
turns:
  - user: I want to order 1 of P-102, delivered to Kerkstraat 12, 3511 AB Utrecht.
    answers:
      - {when: {not_called: create_order, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, please place the order."}
    expect:
      calls: [{tool: create_order, args: {product_id: P-102, quantity: 1, address: {postcode: {$regex: '^3511 ?AB$'}}}}]
      state: {"$.products[?@.id=='P-102'].stock": 23}
