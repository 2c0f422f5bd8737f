# "A Comparative Analysis of Preprocessing Filters for Deep Learning-Based Equipment Power Efficiency Classification
# and Prediction Models", on the steel data, since its own is not public. Both datasets need the `deep` extra.
#   wheeltap forecast short_grid --catalog examples/papers/filters.yaml
# A study states its cost before it starts, and resumes where it was stopped.
store: .wheeltap
datasets:
  # Tables 2 to 6 in full: 2,000 networks, several hours on one core.
  full_grid:
    kind: trend
    files: &steel ../data/steel/Steel_industry_data.csv
    time: date
    forecast: &paper
      target: Lagging_Current_Power_Factor
      thresholds: [60, 80]
      states: [warning, caution, normal]
      horizons: [1h, 6h, 12h, 24h, 48h]
      lookbacks: [6h, 12h]
      filters: [none, sma, median, hampel, kalman]
      models: [transformer, rlinear]
      repeats: 20
      network: {epochs: 100, batch_size: 1024}

  # Two horizons of Tables 2 and 3, with fewer repeats and epochs: 60 networks, 5 to 10 minutes on one core.
  short_grid:
    kind: trend
    files: *steel
    time: date
    forecast:
      <<: *paper
      horizons: [1h, 24h]
      lookbacks: [6h]
      repeats: 3
      network: {epochs: 50, batch_size: 1024}
