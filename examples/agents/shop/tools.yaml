- name: get_order
  description: Look up the status of an order.
  input_schema: {type: object, required: [order_id], properties: {order_id: {type: string}}}
- name: delete_order
  description: Cancel an order. This cannot be undone.
  input_schema: {type: object, required: [order_id], properties: {order_id: {type: string}}}
