name: Answers from the prompt when no tool is needed
tags: [no-tool]
turns:
  - user: When is customer service open?
    expect:
      calls: []
      says: [Mon, Fri]
