name: Answers without a tool
turns:
- user: No need for anything else today, thanks again.
  expect:
    calls: []
tags:
- generated
