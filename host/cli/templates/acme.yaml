# What to count. `velocity check` validates this file.
features:
  # How often is this card used?
  - name: card.count
    subject: card
    aggregation: count
    windows: [1m, 1h]

  # How much has it spent today, in cents? Days are UTC unless `timezone` says otherwise.
  - name: card.spend
    subject: card
    aggregation: sum
    windowType: tumbling
    windows: [1d]

  # From how many addresses?
  - name: card.ips
    subject: card
    aggregation: distinct
    dimension: ip
    windows: [1h]

  # How busy is the address, over all cards?
  - name: ip.count
    subject: ip
    from: ip
    aggregation: count
    windows: [1m]
