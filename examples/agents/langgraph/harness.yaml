version: 2
agent: {python: "agent:agent"}
destructive: [delete_order]
confirmation: approval
