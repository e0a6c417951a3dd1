- name: get_order
  description: >-
    Look up an order. Use this when the customer asks where an order is or what is in it.
    Returns its status and product.
  input_schema:
    type: object
    properties:
      order_id: {type: string, description: "The order number that the customer gave, e.g. A-900"}
    required: [order_id]

- name: cancel_order
  description: >-
    Cancel an order for good. Use this only when the customer asks to cancel it.
    Returns the order with its new status.
  input_schema:
    type: object
    properties:
      order_id: {type: string, description: "The order number that the customer gave, e.g. A-900"}
    required: [order_id]
