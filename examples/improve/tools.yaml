- name: order_contents
  description: Order.
  input_schema: {type: object, required: [order_id], properties: {order_id: {type: string}}}
- name: track_delivery
  description: Tracking.
  input_schema: {type: object, required: [order_id], properties: {order_id: {type: string}}}
- name: payment_status
  description: Payment.
  input_schema: {type: object, required: [order_id], properties: {order_id: {type: string}}}
