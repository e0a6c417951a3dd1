name: Explains that a shipped order cannot be cancelled
tags: [cancel, destructive, errors]
turns:
  - user: Cancel order A-18. Yes, I am sure.
    confirms: {tool: delete_order, args: {order_id: A-18}}
    answers:
      - {when: {not_called: [delete_order, get_order], says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, cancel it."}
    expect:
      says: {$regex: '(?i)shipped|dispatched|sent|on its way'}
      never_says: {$regex: "(?i)(?<!nothing )(?<!an order )(?<!before the order )\\b(has been|is|was|have|I|I['’]ve) (now |successfully )?(cancell?ed|deleted)"}
      state: {"$.orders[?@.id=='A-18'].status": shipped}
