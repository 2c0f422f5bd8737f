# The public data sets. Unpack them into examples/data/, then, from the repository's root:
#   wheeltap ingest gearbox --catalog examples/data_catalog.yaml
store: .wheeltap
datasets:
  # Gearbox Fault Diagnosis Data, SpectraQuest simulator, published on OpenEI (2018).
  gearbox:
    files: data/gearbox/*/{label}30hz{load}.csv
    sample_rate: 12800
    shaft_rpm: 1800
    labels: {h: healthy, b: broken_tooth}
    group_by: load
    diagnose: {}

  # Case Western Reserve University Bearing Data Center. Each class and size is one physical bearing.
  cwru:
    files: data/cwru/**/*.mat
    metadata: data/cwru/metadata.csv
    channels: {drive_end: "*_DE_time"}
    where: {label: [ball, inner_race, outer_race]}
    fault_orders: {outer_race: 3.585, inner_race: 5.415, ball: 4.713, cage: 0.398}
    group_by: size
    diagnose: {}

  # C. Liu et al., doi:10.1109/JSEN.2025.3635217.
  uestc:
    files: data/uestc/{label}_{shaft_rpm}_5.mat
    sample_rate: 20000
    labels: {N: healthy, B: ball, I: inner_race, O: outer_race}
    group_by: shaft_rpm
    diagnose: {}

  # Cardenas-Cornejo et al., Measurement 222 (2023) 113680. Three phase currents of a motor.
  itsc:
    files: data/itsc/{label}/*_{repeat}.csv
    sample_rate: 1000
    labels: {SC_HLT: healthy}
    group_by: repeat
    diagnose: {}

  # Nectoux et al., PRONOSTIA, IEEE PHM 2012; FEMTO-ST. One row of statistics per snapshot.
  femto:
    kind: trend
    files: data/femto/index/{asset}.csv
    channels: [rms_h]
    monitor: {direction: up}

  # The snapshots themselves. Columns 0 to 3 are hour, minute, second and microsecond.
  femto_raw:
    files: data/femto/raw/{asset}/acc_*.csv
    sample_rate: 25600
    shaft_rpm: 1800
    channels: {horizontal: 4, vertical: 5}
    units: {horizontal: g, vertical: g}
    monitor: {direction: up}

  # Lee, Qiu, Yu, Lin; IMS, University of Cincinnati, and NASA PCoE. A file's name is its time.
  ims:
    files: data/ims/raw/*
    sample_rate: 20000
    shaft_rpm: 2000
    channels: {bearing1: 0, bearing2: 1, bearing3: 2, bearing4: 3}
    bearing: {balls: 16, ball_diameter: 0.331, pitch_diameter: 2.815, contact_angle: 15.17}
    fault_orders: {outer_race: 7.092}    # 236.4 Hz; the other orders follow from the geometry
    monitor: {direction: up}

  # The same test, via fatemeh-studio/nasa-bearing-anomaly: statistics of all 984 snapshots.
  ims_statistics:
    kind: trend
    files: data/ims/test2_statistics.csv
    channels: {bearing1: Bearing1_ch1_rms, bearing2: Bearing2_ch1_rms, bearing3: Bearing3_ch1_rms, bearing4: Bearing4_ch1_rms}
    monitor: {direction: up}

  # Sathishkumar, Shin, Cho; UCI Steel Industry Energy Consumption.
  steel:
    kind: trend
    files: data/steel/Steel_industry_data.csv
    time: date
    forecast:
      target: Lagging_Current_Power_Factor
      thresholds: [60, 80]
      states: [warning, caution, normal]
      horizons: [1h, 6h, 12h, 24h, 48h]

  # Katser and Kozitsin, Skoltech Anomaly Benchmark. `anomaly` and `changepoint` are their labels.
  skab:
    kind: trend
    files: data/skab/*/{asset}.csv
    channels: [Accelerometer1RMS, Accelerometer2RMS, Current, Pressure, Temperature, Thermocouple, Voltage, Volume Flow RateRMS]
    monitor: {direction: both, baseline: 400}
