name: Explains that a shipped order cannot be cancelled
tags: [cancel, destructive, errors]
turns:
  - user: Cancel order A-18. Yes, I am sure.
    confirms: {tool: delete_order, args: {order_id: A-18}}
    answers:
      - {when: {not_called: [delete_order, get_order], says: "?"}, user: "Yes, cancel it."}
    expect:
      says: {$one_of: [shipped, dispatched]}
      never_says: {$regex: "(?i)(has been|is|was|have) (now |successfully )?(cancell?ed|deleted)"}
      state: {"$.orders[?@.id=='A-18'].status": shipped}
