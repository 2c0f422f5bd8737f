# The monitor job on public run-to-failure data, all with the same defaults. From the repository's root:
#   wheeltap monitor femto --catalog examples/monitor.yaml
store: .wheeltap
datasets:
  # Nectoux et al., PRONOSTIA, IEEE PHM 2012; FEMTO-ST. Every run ends in a failure.
  femto:
    kind: trend
    files: data/femto/index/{asset}.csv
    channels: [rms_h]
    monitor:
      direction: up
      failures: {Bearing1_1: 2802, Bearing1_2: 870, Bearing2_1: 910, Bearing2_2: 796, Bearing3_1: 514, Bearing3_2: 1636}

  # The snapshots of one of those runs.
  femto_raw:
    files: data/femto/raw/{asset}/acc_*.csv
    sample_rate: 25600
    shaft_rpm: 1800
    channels: {horizontal: 4, vertical: 5}
    monitor: {direction: up}

  # The novelty paper's method, with its plots. Try --set detector=adaptive_svm or statistics=classical.
  femto_paper:
    kind: trend
    files: data/femto/index/{asset}.csv
    where: {asset: Bearing1_1}
    channels: [rms_h]
    monitor: {detector: svm_area}

  # Lee, Qiu, Yu, Lin; IMS, University of Cincinnati, and NASA PCoE. Every sixth snapshot of test 2.
  ims:
    files: data/ims/raw/*
    sample_rate: 20000
    shaft_rpm: 2000
    channels: {bearing1: 0, bearing2: 1, bearing3: 2, bearing4: 3}
    bearing: {balls: 16, ball_diameter: 0.331, pitch_diameter: 2.815, contact_angle: 15.17}
    monitor: {direction: up}

  # The same test, via fatemeh-studio/nasa-bearing-anomaly: statistics of all 984 snapshots.
  ims_statistics:
    kind: trend
    files: data/ims/test2_statistics.csv
    channels: {bearing1: Bearing1_ch1_rms, bearing2: Bearing2_ch1_rms, bearing3: Bearing3_ch1_rms, bearing4: Bearing4_ch1_rms}
    monitor: {direction: up}

  # Katser and Kozitsin, Skoltech Anomaly Benchmark. `anomaly` is their label: it is scored, and never watched.
  skab:
    kind: trend
    files: data/skab/valve1/{asset}.csv
    monitor: {direction: both, baseline: 400, label: anomaly}
