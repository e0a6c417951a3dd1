state:
  orders: [{id: A-17, status: open}, {id: A-18, status: shipped}]
tools:
  get_order: {get: {in: orders, where: {id: "{{ args.order_id }}"}}}
  delete_order: {update: {in: orders, where: {id: "{{ args.order_id }}"}, set: {status: cancelled}}}
