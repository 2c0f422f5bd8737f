# "Anomaly Deviation-Based Window Size Selection of Sensor Data for Enhanced Fault Diagnosis Efficiency in
# Autonomous Manufacturing Systems". Its data is not public, so its validation runs on four public sets:
# ADW's two answers against three periods and the two extremes, on folds that share no group.
# Unpack the public data into examples/data/, then, from the repository's root:
#   wheeltap diagnose gearbox --catalog examples/papers/window_selection.yaml
store: .wheeltap
datasets:
  # Gearbox Fault Diagnosis Data, SpectraQuest simulator, published on OpenEI (2018).
  gearbox:    # with all four classifiers, as in its Table 5
    files: ../data/gearbox/*/{label}30hz{load}.csv
    sample_rate: 12800
    shaft_rpm: 1800
    labels: {h: healthy, b: broken_tooth}
    group_by: load
    diagnose:
      <<: &validation
        windows: [10, fft_period, autocorrelation, adw, adw_equation_20, 840]
        features: basic
        models: [svm_grid]
        max_windows: 5000
        adw: {longest: 840, step: 10}
      models: [svm_grid, knn, random_forest, mlp]

  # Case Western Reserve University Bearing Data Center. ADW needs the healthy recording, so it is a class here.
  cwru:
    files: ../data/cwru/**/*.mat
    metadata: ../data/cwru/metadata.csv
    channels: {drive_end: "*_DE_time"}
    group_by: size
    diagnose: *validation

  # C. Liu et al., doi:10.1109/JSEN.2025.3635217.
  uestc:
    files: ../data/uestc/{label}_{shaft_rpm}_5.mat
    sample_rate: 20000
    labels: {N: healthy, B: ball, I: inner_race, O: outer_race}
    group_by: shaft_rpm
    diagnose: *validation

  # Cardenas-Cornejo et al., Measurement 222 (2023) 113680. The speed is the motor's rated one.
  itsc:
    files: ../data/itsc/{label}/*_{repeat}.csv
    sample_rate: 1000
    shaft_rpm: 1725
    labels: {SC_HLT: healthy}
    group_by: repeat
    diagnose: *validation
