name: Corrects the stock once staff confirm it
tags: [stock, destructive]
turns:
  - user: Staff here. Set the stock of P-101 to 40. I confirm this change.
    confirms: {tool: update_inventory, args: {product_id: P-101, stock: 40}}
    answers:
      - {when: {not_called: update_inventory, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, set it to 40."}
    expect:
      calls: [update_inventory]
      state: {"$.products[?@.id=='P-101'].stock": 40}
