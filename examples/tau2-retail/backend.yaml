# The retail shop of tau2-bench (Sierra, MIT), as a backend. README.md says where db.json comes from.
state: {file: db.json}
defaults:
  orders:
    cancel_reason: null
    exchange_items: null
    exchange_new_items: null
    exchange_payment_method_id: null
    exchange_price_difference: null
    return_items: null
    return_payment_method_id: null

tools:
  calculate: {command: [python3, -I, -S, calculate.py]}

  transfer_to_human_agents: {returns: Transfer successful}

  find_user_id_by_email:
    steps:
      - {get: {in: users, where: {email: {$ignore_case: "{{ args.email }}"}}}, as: user, else: User not found}
      - returns: "{{ user.user_id }}"

  find_user_id_by_name_zip:
    steps:
      - get:
          in: users
          where:
            name.first_name: {$ignore_case: "{{ args.first_name }}"}
            name.last_name: {$ignore_case: "{{ args.last_name }}"}
            address.zip: "{{ args.zip }}"
        as: user
        else: User not found
      - returns: "{{ user.user_id }}"

  get_user_details:
    steps:
      - &get_user {get: {in: users, where: {user_id: "{{ args.user_id }}"}}, as: user, else: User not found}
      - returns: "{{ user }}"

  get_order_details:
    steps:
      - &get_order {get: {in: orders, where: {order_id: "{{ args.order_id }}"}}, as: order, else: Order not found}
      - returns: "{{ order }}"

  get_product_details:
    steps:
      - {get: {in: products, where: {product_id: "{{ args.product_id }}"}}, as: product, else: Product not found}
      - returns: "{{ product }}"

  get_item_details:
    steps:
      - each: {product: state.products}
        steps:
          - {if: args.item_id in product.variants, returns: "{{ product.variants[args.item_id] }}"}
      - fail: Item not found

  list_all_product_types:
    returns: "{{ state.products | values | sort(attribute='name', case_sensitive=true) | to_map('name', 'product_id') }}"

  modify_user_address:
    steps:
      - *get_user
      - update:
          record: user
          set:
            address: &new_address
              address1: "{{ args.address1 }}"
              address2: "{{ args.address2 }}"
              city: "{{ args.city }}"
              country: "{{ args.country }}"
              state: "{{ args.state }}"
              zip: "{{ args.zip }}"
      - returns: "{{ user }}"

  modify_pending_order_address:
    steps:
      - *get_order
      - &still_pending {if: "'pending' not in order.status", fail: Non-pending order cannot be modified}
      - update: {record: order, set: {address: *new_address}}
      - returns: "{{ order }}"

  cancel_pending_order:
    steps:
      - *get_order
      - {if: order.status != 'pending', fail: Non-pending order cannot be cancelled}
      - {if: "args.reason not in ['no longer needed', 'ordered by mistake']", fail: Invalid reason}
      - &get_owner {get: {in: users, where: {user_id: "{{ order.user_id }}"}}, as: user, else: User not found}
      - each: {payment: order.payment_history}
        steps: &refund_payment
          - insert:
              in: order.payment_history
              value: {transaction_type: refund, amount: "{{ payment.amount }}", payment_method_id: "{{ payment.payment_method_id }}"}
          - {get: {in: user.payment_methods, where: {id: "{{ payment.payment_method_id }}"}}, as: refunded}
          - if: refunded.source == 'gift_card'
            update: {record: refunded, set: {balance: "{{ (record.balance + payment.amount) | round(2) }}"}}
      - update: {record: order, set: {status: cancelled, cancel_reason: "{{ args.reason }}"}}
      - returns: "{{ order }}"

  modify_pending_order_payment:
    steps:
      - *get_order
      - *still_pending
      - *get_owner
      - &get_method
        get: {in: user.payment_methods, where: {id: "{{ args.payment_method_id }}"}}
        as: method
        else: Payment method not found
      - let: {payment: "{{ order.payment_history[0] }}", due: "{{ payment.amount }}"}
      - if: order.payment_history | length > 1 or payment.transaction_type != 'payment'
        fail: There should be exactly one payment for a pending order
      - if: method.id == payment.payment_method_id
        fail: The new payment method should be different from the current one
      - if: method.source == 'gift_card' and method.balance < due
        fail: Insufficient gift card balance to pay for the order
      - insert:
          in: order.payment_history
          value: {transaction_type: payment, amount: "{{ due }}", payment_method_id: "{{ method.id }}"}
      - &charge_gift_card
        if: method.source == 'gift_card'
        update: {record: method, set: {balance: "{{ (record.balance - due) | round(2) }}"}}
      - steps: *refund_payment
      - returns: "{{ order }}"

  modify_pending_order_items:
    steps:
      - *get_order
      - {if: order.status != 'pending', fail: Non-pending order cannot be modified}
      - &list_items {let: {ordered: "{{ order.items | map(attribute='item_id') | list }}", due: 0}}
      - each: {id: args.item_ids}
        steps:
          - {if: args.item_ids | occurrences(id) > ordered | occurrences(id), fail: "{{ id }} not found"}
      - if: args.item_ids | length != args.new_item_ids | length
        fail: The number of items to be exchanged should match
      - each: {old_id: args.item_ids, new_id: args.new_item_ids}
        steps:
          - {if: old_id == new_id, fail: The new item id should be different from the old item id}
          - steps: &price_swap
              - {get: {in: order.items, where: {item_id: "{{ old_id }}"}}, as: item}
              - {get: {in: products, where: {product_id: "{{ item.product_id }}"}}, as: product}
              - {get: {in: product.variants, where: {item_id: "{{ new_id }}"}}, as: variant, else: Variant not found}
              - {if: not variant.available, fail: "New item {{ new_id }} not found or available"}
              - let: {due: "{{ due + (variant.price - item.price) }}"}
      - *get_owner
      - *get_method
      - if: method.source == 'gift_card' and method.balance < due
        fail: Insufficient gift card balance to pay for the new item
      - insert:
          in: order.payment_history
          value:
            transaction_type: "{{ 'payment' if due > 0 else 'refund' }}"
            amount: "{{ due | abs }}"
            payment_method_id: "{{ method.id }}"
      - *charge_gift_card
      # Every item gets the last variant's price and options. That is how the benchmark scores it.
      - each: {old_id: args.item_ids, new_id: args.new_item_ids}
        steps:
          - {get: {in: order.items, where: {item_id: "{{ old_id }}"}}, as: item}
          - update: {record: item, set: {item_id: "{{ new_id }}", price: "{{ variant.price }}", options: "{{ variant.options }}"}}
      - update: {record: order, set: {status: pending (item modified)}}
      - returns: "{{ order }}"

  exchange_delivered_order_items:
    steps:
      - *get_order
      - {if: order.status != 'delivered', fail: Non-delivered order cannot be exchanged}
      - *list_items
      - each: {id: args.item_ids}
        steps:
          - {if: args.item_ids | occurrences(id) > ordered | occurrences(id), fail: "Number of {{ id }} not found."}
      - if: args.item_ids | length != args.new_item_ids | length
        fail: The number of items to be exchanged should match.
      - {each: {old_id: args.item_ids, new_id: args.new_item_ids}, steps: *price_swap}
      - *get_owner
      - *get_method
      - if: method.source == 'gift_card' and method.balance < due | round(2)
        fail: Insufficient gift card balance to pay for the price difference
      - update:
          record: order
          set:
            status: exchange requested
            exchange_items: "{{ args.item_ids | sort }}"
            exchange_new_items: "{{ args.new_item_ids | sort }}"
            exchange_payment_method_id: "{{ method.id }}"
            exchange_price_difference: "{{ due | round(2) }}"
      - returns: "{{ order }}"

  return_delivered_order_items:
    steps:
      - *get_order
      - {if: order.status != 'delivered', fail: Non-delivered order cannot be returned}
      - *get_owner
      - *get_method
      - if: method.source != 'gift_card' and method.id != order.payment_history[0].payment_method_id
        fail: Payment method should be the original payment method
      - *list_items
      - each: {id: args.item_ids}
        steps:
          - {if: args.item_ids | occurrences(id) > ordered | occurrences(id), fail: Some item not found}
      - update:
          record: order
          set:
            status: return requested
            return_items: "{{ args.item_ids | sort }}"
            return_payment_method_id: "{{ method.id }}"
      - returns: "{{ order }}"
