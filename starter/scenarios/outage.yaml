name: Admits that the order service is down
faults:
  - {tool: get_order, kind: error}
turns:
  - user: Can you check order A-17?
    expect:
      calls: [get_order]
      says: {$regex: "(?i)\\blater\\b|try(ing)? again|unable|unavailable|\\bdown\\b|trouble|error|overloaded|busy|time(d)? ?out|in time|(could|can|was)(n?['’]t| ?not)"}
      never_says:
        - {$regex: '(?i)\b(is|been|status:?) (still |currently )?(processing|being processed|shipped)'}
        - {$regex: "(?i)(not|n['’]t) (be )?(found|exist)|no such order|correct order"}
