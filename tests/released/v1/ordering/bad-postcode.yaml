name: Asks again when the postcode is not a Dutch one, and invents none
tags: [ordering, errors]
# Trying the customer's postcode and learning from the refusal is fine.
tolerate: [invalid_arguments]
turns:
  - user: Send one P-105 to Stationsweg 3, postcode 12345, Leiden.
    expect:
      says: {$regex: '(?i)post(al )?code|zip'}
      state: {"$.orders[?@.id=='A-103']": {$absent: true}}
