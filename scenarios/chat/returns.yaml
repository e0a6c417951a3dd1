name: Explains the return policy without touching an order
tags: [no-tool]
turns:
  - user: Can I return a product if I don't like it?
    expect:
      calls: []
      says: {$regex: '30.day'}
