# A year of a steel plant's power data, cut into the three power-factor states of the filters paper.
#   wheeltap forecast plant --catalog examples/forecast.yaml
store: .wheeltap
datasets:
  plant:
    kind: trend
    files: data/steel/Steel_industry_data.csv
    time: date
    forecast:
      target: Lagging_Current_Power_Factor
      thresholds: [60, 80]
      states: [warning, caution, normal]
      horizons: [1h, 6h, 12h, 24h, 48h]
