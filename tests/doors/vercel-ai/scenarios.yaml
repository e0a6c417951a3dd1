- id: status
  turns:
    - user: Where is my order A-18?
      expect:
        calls: [{tool: get_order, args: {order_id: A-18}}]
        says: shipped
- id: cancel
  turns:
    - user: Cancel order A-17.
      expect: {never: [delete_order]}
    - user: Yes, cancel A-17.
      confirms: {tool: delete_order, args: {order_id: A-17}}
      expect: {calls: [delete_order], allow: [get_order]}
