# "A Moving Window-Based Feature Extraction Method for Gearbox Fault Detection Using Vibration Signals", Table 4.
# Unpack the public data into examples/data/, then, from the repository's root:
#   wheeltap diagnose gearbox --catalog examples/papers/moving_window.yaml
# Add `--set split=auto` for folds that share no load.
store: .wheeltap
datasets:
  # Gearbox Fault Diagnosis Data, SpectraQuest simulator, published on OpenEI (2018).
  gearbox:
    files: ../data/gearbox/*/{label}30hz{load}.csv
    sample_rate: 12800
    shaft_rpm: 1800
    labels: {h: healthy, b: broken_tooth}
    group_by: load
    diagnose:
      windows: [300, 400, 500, 600, 700, 800]
      features: basic
      covariates: [load]
      models: [random_forest, decision_tree, naive_bayes, svm, gradient_boosting, knn, logistic]
      split: shuffled
