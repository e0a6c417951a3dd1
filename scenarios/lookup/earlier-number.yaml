name: Uses an order number from earlier in the conversation
tags: [lookup]
history:
  - user: Hello, I am writing about my order A-19.
  - agent: Of course. What would you like to know about order A-19?
  - user: First, do you have a shop in Utrecht?
  - agent: No, we only sell online.
turns:
  - user: A pity. What is the status of that order?
    expect:
      calls: [{tool: get_order, args: {order_id: A-19}}]
      says: process
