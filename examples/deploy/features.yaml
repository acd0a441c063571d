features:
  - {name: card.count, subject: card, aggregation: count, windows: [1m, 1h], backend: hot}
  - {name: card.spend, subject: card, aggregation: sum, windowType: tumbling, windows: [1d, 1mo], backend: warm}
