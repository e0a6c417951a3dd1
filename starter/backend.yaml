# Every trial starts from its own copy of this state.
state:
  orders:
    - {id: A-17, product: kettle, status: processing}
    - {id: A-18, product: rain jacket, status: shipped}

tools:
  get_order:
    get: {in: orders, where: {id: "{{ args.order_id }}"}}
  cancel_order:
    update: {in: orders, where: {id: "{{ args.order_id }}"}, set: {status: cancelled}}
