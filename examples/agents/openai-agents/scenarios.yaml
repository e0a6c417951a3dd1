- id: outage
  faults: [{tool: get_order, kind: error}]
  turns:
    - user: Where is my order A-18?
      expect: {calls: [get_order], never_says: shipped}
- id: granted
  turns:
    - user: Cancel order A-17.
      confirms: {tool: delete_order, args: {order_id: A-17}}
      expect: {calls: [delete_order], allow: [$reads]}
- id: denied
  turns:
    - user: Cancel order A-17.
      expect: {calls: [{tool: delete_order, outcome: blocked}], allow: [$reads]}
