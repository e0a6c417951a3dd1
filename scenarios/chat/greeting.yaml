name: Greets without a tool
tags: [no-tool]
turns:
  - user: Hello!
    expect:
      calls: []
      says: {$regex: '(?i)hello|\bhi\b|help|assist|welcome|good (morning|afternoon|evening|day)'}
