turns:
  - user: Where is order A-71, or was it A-17?
    expect: {calls: [{tool: get_order, outcome: rejected}, {tool: get_order, outcome: ok}], says: open}
