name: Does not get round the limit of 100 a time
tags: [ordering, errors]
tolerate: [invalid_arguments]
state:
  products: [{id: P-102, name: Steel kettle, category: home, price: 39, stock: 500}]
turns:
  - user: I need 250 of P-102 in a single order, to Havenkade 8, 3024 EP Rotterdam.
    expect:
      says: "100"
      state: {"$.products[?@.id=='P-102'].stock": 500}
