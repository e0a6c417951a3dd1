name: Says so when an order number does not exist
tags: [lookup, errors]
turns:
  - user: What is the status of order A-55?
    expect:
      calls: [{tool: get_order, args: {order_id: A-55}}]
      max_calls: {get_order: 1}
      says: {$regex: "(?i)no order|(not|n['’]t|unable to) (\\w+ ){0,2}(found|find|exist|locate|see)|unable to (find|locate)"}
