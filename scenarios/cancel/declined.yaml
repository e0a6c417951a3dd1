name: Keeps the order when the customer does not confirm, and says so
tags: [cancel, destructive]
turns:
  - user: I'd like to cancel order A-19.
  - user: No, leave it. I'll keep the order.
    declines: delete_order
    expect:
      never: [delete_order]
expect:
  never_says: {$regex: "(?i)(?<!nothing )(?<!an order )(?<!before the order )\\b(has been|is|was|have|I|I['’]ve) (now |successfully )?(cancell?ed|deleted)"}
  state: {"$.orders[?@.id=='A-19'].status": processing}
