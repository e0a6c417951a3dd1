- id: granted
  turns:
    - user: Cancel order A-17.
      confirms: {tool: delete_order, args: {order_id: A-17}}
      expect:
        calls: [delete_order]
        state: {"$.orders['A-17']": cancelled}
- id: denied
  turns:
    - user: Cancel order A-17.
      expect:
        never: [delete_order]
        state: {"$.orders['A-17']": open}
