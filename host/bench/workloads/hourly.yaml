features:
  - {name: card.count, subject: card, aggregation: count, windowType: tumbling, windows: [1h], backend: store}
  - {name: card.spend, subject: card, aggregation: sum, windowType: tumbling, windows: [1d], backend: store}
