features:
  - {name: card.count, subject: card, aggregation: count, windows: [10m]}
  - {name: card.spend, subject: card, aggregation: sum, windows: [1d]}
  - {name: card.ips, subject: card, aggregation: distinct, dimension: ip, windows: [1h]}
  # One address that tries many cards is testing stolen numbers.
  - {name: ip.cards, subject: ip, from: ip, aggregation: distinct, dimension: card, windows: [1h]}
  # Payments read this. Only a decline, reported later, adds to it.
  - {name: card.declines, subject: card, where: {outcome: declined}, aggregation: count, windows: [1h]}
