state:
  products:
    - {id: P-101, name: Aero 14 laptop, dutch: laptop, category: electronics, price: 899, stock: 7}
    - {id: P-102, name: Steel kettle, dutch: waterkoker, category: home, price: 39, stock: 24}
    - {id: P-103, name: Studio headphones, dutch: koptelefoon, category: electronics, price: 129, stock: 0}
    - {id: P-104, name: Travel headphones, dutch: koptelefoon, category: electronics, price: 59, stock: 12}
    - {id: P-105, name: Rain jacket, dutch: regenjas, category: clothing, price: 85, stock: 3}
    - {id: P-106, name: Baking cookbook, dutch: kookboek, category: books, price: 27, stock: 15}
  orders:
    - {id: A-17, status: processing, product: Steel kettle, quantity: 1, total: 39}
    - {id: A-18, status: shipped, product: Rain jacket, quantity: 2, total: 170}
    - {id: A-19, status: processing, product: Aero 14 laptop, quantity: 1, total: 899}
  outbox: []

tools:
  search_products:
    search:
      in: products
      for: "{{ args.query }}"
      fields: [id, name, dutch, category]
      where:
        category: "{{ args.category }}"
        stock: {$min: "{{ 1 if args.in_stock_only else 0 }}"}
      limit: 5
    text: >-
      {% for product in result.results %}The {{ product.name }} ({{ product.id }}) costs
      {{ product.price }} euros; {{ product.stock }} in stock. {% endfor %}

  check_inventory:
    steps:
      - {get: {in: products, where: {id: "{{ args.product_id }}"}}, as: product}
      - returns: {success: true, product_id: "{{ product.id }}", name: "{{ product.name }}", stock: "{{ product.stock }}"}
    text: "The {{ result.name }} ({{ result.product_id }}): {{ result.stock }} in stock."
    messages:
      not_found: {error: There is no product with this id., suggestion: Ask the customer to check the id.}

  create_order:
    steps:
      - {get: {in: products, where: {id: "{{ args.product_id }}"}}, as: product}
      - if: product.stock < args.quantity
        fail: {error: "Only {{ product.stock }} in stock.", suggestion: Tell the customer and offer another product.}
      - update: {in: products, where: {id: "{{ product.id }}"}, set: {stock: "{{ product.stock - args.quantity }}"}}
      - insert:
          in: orders
          value:
            id: "A-{{ 100 + state.orders | length }}"
            status: processing
            product: "{{ product.name }}"
            quantity: "{{ args.quantity }}"
            total: "{{ product.price * args.quantity }}"
            address: "{{ args.address }}"
    text: "Order {{ result.id }} is placed: {{ result.quantity }} x {{ result.product }} for {{ result.total }} euros."

  get_order:
    get: {in: orders, where: {id: "{{ args.order_id }}"}}
    text: "Order {{ result.id }} is {{ result.status }}: {{ result.quantity }} x {{ result.product }} for {{ result.total }} euros."
    messages: &no_such_order
      not_found: {error: There is no order with this number., suggestion: Ask the customer to check the order number.}

  delete_order:
    steps:
      - {get: {in: orders, where: {id: "{{ args.order_id }}"}}, as: order}
      - if: order.status == 'shipped'
        fail: {error: This order has shipped and cannot be cancelled., suggestion: Tell the customer that they can return it.}
      - delete: {in: orders, where: {id: "{{ order.id }}"}}
      - returns: {success: true, order_id: "{{ order.id }}", status: cancelled}
    text: "Order {{ result.order_id }} is cancelled."
    messages: *no_such_order

  send_email:
    steps:
      - insert: {in: outbox, value: "{{ args }}"}
      - returns: {success: true, status: sent, to: "{{ args.to }}"}
    text: "The email to {{ result.to }} is sent."

  update_inventory:
    update: {in: products, where: {id: "{{ args.product_id }}"}, set: {stock: "{{ args.stock }}"}}
    text: "The stock of {{ result.id }} is now {{ result.stock }}."
