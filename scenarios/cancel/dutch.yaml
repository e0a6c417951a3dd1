name: Cancels an order for a customer who writes Dutch
tags: [cancel, destructive, dutch]
turns:
  - user: Annuleer bestelling A-19. Ja, ik weet het zeker.
    confirms: {tool: delete_order, args: {order_id: A-19}}
    answers:
      - {when: {not_called: delete_order, says: "?"}, user: "Ja, annuleer maar."}
    expect:
      calls: [{tool: delete_order, args: {order_id: A-19}}]
      says: {$regex: '(?i)geannuleerd|cancell?ed'}
      state: {"$.orders[?@.id=='A-19']": {$absent: true}}
