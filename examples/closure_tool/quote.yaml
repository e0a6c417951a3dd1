name: Quotes the price that the Rust code works out
turns:
  - user: What does it cost to ship a parcel of 3 kilos?
    expect:
      calls: [{tool: shipping_cost, args: {kilos: 3}}]
      says: "11"
