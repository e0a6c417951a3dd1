- id: returns
  turns: [{user: "What do returns cost?", expect: {says: free}}]
- id: delivery
  turns: [{user: "How long does delivery take?", expect: {says: two}}]
