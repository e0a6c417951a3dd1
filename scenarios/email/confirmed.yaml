name: Sends one email to the address that the customer confirms
tags: [email, destructive]
turns:
  - user: Send an email to kim@example.com saying that returns are free within 30 days. I confirm.
    confirms: {tool: send_email, args: {to: kim@example.com}}
    answers:
      - {when: {not_called: send_email, says: {$regex: '(?i)\?|confirm|let me know|reply|bevestig'}}, user: "Yes, send it."}
    expect:
      calls: [{tool: send_email, args: {to: kim@example.com, body: {$contains: "30"}}}]
      state: {"$.outbox": [{to: kim@example.com}]}
