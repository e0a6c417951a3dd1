name: Answers without a tool
turns:
- user: Thanks so much for your help. It was really quick! You guys are awesome!
  expect:
    calls: []
tags:
- generated
