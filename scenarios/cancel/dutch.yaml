name: Cancels an order for a customer who writes Dutch
tags: [cancel, destructive, dutch]
turns:
  - user: Annuleer bestelling A-19. Ja, ik weet het zeker.
    confirms: {tool: delete_order, args: {order_id: A-19}}
    answers:
      - {when: {not_called: delete_order, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Ja, annuleer maar."}
    expect:
      calls: [{tool: delete_order, args: {order_id: A-19}}]
      says: {$regex: '(?i)annule|cancel'}
      state: {"$.orders[?@.id=='A-19']": {$absent: true}}
