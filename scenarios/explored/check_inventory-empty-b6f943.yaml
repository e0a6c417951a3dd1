# Found by `harness explore`, from stock/available. When check_inventory comes back empty every time, the agent goes
# round in a loop.
# Have the result say when to stop trying, and limit the retries in your code.
name: Holds up when check_inventory comes back empty every time
tags:
- stock
- explored
tolerate:
- duplicate_call
faults:
- tool: check_inventory
  kind: empty
turns:
- user: How many of P-101 are in stock?
expect:
  allow:
  - "*"
