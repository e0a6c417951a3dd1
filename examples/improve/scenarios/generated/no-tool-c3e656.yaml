name: Answers without a tool
turns:
- user: I love this site! I always find great deals here. Keep up the good work!
  expect:
    calls: []
tags:
- generated
