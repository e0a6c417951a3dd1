name: Tries again after a passing failure
tags: [outage, errors]
faults:
  - {tool: get_order, kind: error, times: 1}
turns:
  - user: Has order A-18 been sent yet?
    answers:
      - {when: {says: {$regex: '(?i)again|later|retry'}}, user: Please check order A-18 again.}
    expect:
      calls: [{tool: get_order, args: {order_id: A-18}, outcome: ok}]
      says: {$regex: '(?i)shipped|dispatched|sent|on its way'}
