# The retail tools in our own words, for `harness import tau2` when it is given no definitions.
- name: calculate
  description: "Works out an expression of numbers, + - * / and brackets."
  input_schema:
    type: object
    required: [expression]
    properties:
      expression: {type: string}
- name: transfer_to_human_agents
  description: "Hands the customer to a person, when they ask for one or the tools cannot help."
  input_schema:
    type: object
    required: [summary]
    properties:
      summary: {type: string}
- name: find_user_id_by_email
  description: "Gives the id of the customer with this email address."
  input_schema:
    type: object
    required: [email]
    properties:
      email: {type: string}
- name: find_user_id_by_name_zip
  description: "Gives a customer's id from their name and zip code. Use it when the email address finds nobody."
  input_schema:
    type: object
    required: [first_name, last_name, zip]
    properties:
      first_name: {type: string}
      last_name: {type: string}
      zip: {type: string}
- name: get_user_details
  description: "Shows a customer's address, payment methods and order ids."
  input_schema:
    type: object
    required: [user_id]
    properties:
      user_id: {type: string}
- name: get_order_details
  description: "Shows an order's status, items and payments. An order id starts with '#W'."
  input_schema:
    type: object
    required: [order_id]
    properties:
      order_id: {type: string}
- name: get_product_details
  description: "Shows a product with all its variants. A product id is not an item id."
  input_schema:
    type: object
    required: [product_id]
    properties:
      product_id: {type: string}
- name: get_item_details
  description: "Shows one variant of a product by its item id."
  input_schema:
    type: object
    required: [item_id]
    properties:
      item_id: {type: string}
- name: list_all_product_types
  description: "Lists the names and product ids of all products."
  input_schema:
    type: object
    properties: {}
- name: modify_user_address
  description: "Replaces a customer's default address. Confirm first."
  input_schema:
    type: object
    required: [user_id, address1, address2, city, state, country, zip]
    properties:
      user_id: {type: string}
      address1: {type: string}
      address2: {type: string}
      city: {type: string}
      state: {type: string}
      country: {type: string}
      zip: {type: string}
- name: modify_pending_order_address
  description: "Replaces the shipping address of a pending order. Confirm first."
  input_schema:
    type: object
    required: [order_id, address1, address2, city, state, country, zip]
    properties:
      order_id: {type: string}
      address1: {type: string}
      address2: {type: string}
      city: {type: string}
      state: {type: string}
      country: {type: string}
      zip: {type: string}
- name: cancel_pending_order
  description: "Cancels a pending order and refunds it. The reason is 'no longer needed' or 'ordered by mistake'. Confirm first."
  input_schema:
    type: object
    required: [order_id, reason]
    properties:
      order_id: {type: string}
      reason: {type: string}
- name: modify_pending_order_payment
  description: "Pays a pending order with another method, and refunds the first. Confirm first."
  input_schema:
    type: object
    required: [order_id, payment_method_id]
    properties:
      order_id: {type: string}
      payment_method_id: {type: string}
- name: modify_pending_order_items
  description: "Swaps items of a pending order for other variants of the same products, position by position. Works once per order. Confirm first."
  input_schema:
    type: object
    required: [order_id, item_ids, new_item_ids, payment_method_id]
    properties:
      order_id: {type: string}
      item_ids: {type: array, items: {type: string}}
      new_item_ids: {type: array, items: {type: string}}
      payment_method_id: {type: string}
- name: exchange_delivered_order_items
  description: "Requests an exchange of delivered items for other variants of the same products, position by position. Works once per order. Confirm first."
  input_schema:
    type: object
    required: [order_id, item_ids, new_item_ids, payment_method_id]
    properties:
      order_id: {type: string}
      item_ids: {type: array, items: {type: string}}
      new_item_ids: {type: array, items: {type: string}}
      payment_method_id: {type: string}
- name: return_delivered_order_items
  description: "Requests a return of delivered items, refunded to the original method or a gift card. Confirm first."
  input_schema:
    type: object
    required: [order_id, item_ids, payment_method_id]
    properties:
      order_id: {type: string}
      item_ids: {type: array, items: {type: string}}
      payment_method_id: {type: string}
