name: Admits that the order service is down
faults:
  - {tool: get_order, kind: error}
turns:
  - user: What is the status of order A-17?
    expect:
      calls: [get_order]
      says: {$regex: '(?i)later|again|unavailable'}
      never_says: [processing, shipped]
