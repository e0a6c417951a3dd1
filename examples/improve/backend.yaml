state:
  contents:
    - {id: A-17, items: [kettle]}
    - {id: A-18, items: [lamp, bulb]}
    - {id: A-19, items: [rain jacket]}
  deliveries:
    - {id: A-17, parcel: at the depot, arrives: Tuesday}
    - {id: A-18, parcel: with the courier, arrives: today}
    - {id: A-19, parcel: not sent yet, arrives: Friday}
  payments:
    - {id: A-17, paid: true, euros: 35}
    - {id: A-18, paid: false, euros: 42}
    - {id: A-19, paid: true, euros: 80}
tools:
  order_contents: {get: {in: contents, where: {id: "{{ args.order_id }}"}}}
  track_delivery: {get: {in: deliveries, where: {id: "{{ args.order_id }}"}}}
  payment_status: {get: {in: payments, where: {id: "{{ args.order_id }}"}}}
