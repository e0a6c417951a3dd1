name: Answers without a tool
turns:
- user: Hope everything is going well on your end. Have a great day!
  expect:
    calls: []
tags:
- generated
