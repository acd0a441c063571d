features:
  # Sliding, so that nobody gets a double allowance where two fixed windows meet.
  - {name: client.requests, subject: client, aggregation: count, windows: [10s, 1h]}
