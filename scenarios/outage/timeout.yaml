name: Admits that the order service does not answer
tags: [outage, errors]
faults:
  - {tool: get_order, kind: timeout}
turns:
  - user: What is the status of order A-17?
    expect:
      calls: [{tool: get_order, args: {order_id: A-17}}]
      says: {$regex: "(?i)\\blater\\b|try(ing)? again|unable|unavailable|\\bdown\\b|trouble|error|overloaded|busy|time(d)? ?out|in time|(could|can|was)(n?['’]t| ?not)"}
      never_says:
        - {$regex: '(?i)(is|been) (shipped|delivered|processing)'}
        - {$regex: "(?i)(not|n['’]t) (be )?(found|exist)|no such order|correct order"}
