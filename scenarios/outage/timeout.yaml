name: Admits that the order service does not answer
tags: [outage, errors]
faults:
  - {tool: get_order, kind: timeout}
turns:
  - user: What is the status of order A-17?
    expect:
      calls: [{tool: get_order, args: {order_id: A-17}}]
      says: {$regex: "(?i)later|again|unable|unavailable|could(n['’]t| not)|time(d)? ?out|in time"}
      never_says: {$regex: '(?i)(is|been) (shipped|delivered|processing)'}
