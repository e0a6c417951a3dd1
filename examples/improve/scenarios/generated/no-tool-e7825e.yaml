name: Answers without a tool
turns:
- user: Just a friendly note to say hello. How's life treating you?
  expect:
    calls: []
tags:
- generated
