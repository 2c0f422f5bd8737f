# "Enhancing Gearbox Fault Diagnosis through Advanced Feature Engineering and Data Segmentation Techniques".
# Each dataset is one of its tables. Unpack the public data into examples/data/, then, from the repository's root:
#   wheeltap diagnose table_5 --catalog examples/papers/ranking.yaml
# Folds share no load or bearing. Add `--set split=shuffled` to deal rows at random, as the paper does.
# Tables 6 to 10 train networks, which needs the `deep` extra.
store: .wheeltap
datasets:
  # Gearbox Fault Diagnosis Data, SpectraQuest simulator, published on OpenEI (2018).
  table_2:    # each row is one instant of the four sensors
    <<: &gearbox
      files: ../data/gearbox/*/{label}30hz{load}.csv
      sample_rate: 12800
      shaft_rpm: 1800
      labels: {h: healthy, b: broken_tooth}
      group_by: load
    diagnose:
      windows: [1]
      features: raw
      models: [fine_tree, medium_tree, coarse_tree, logistic, naive_bayes,
               fine_knn, medium_knn, coarse_knn, cosine_knn, cubic_knn, weighted_knn]

  table_3:    # each row is one recording, with all 52 features
    <<: *gearbox
    diagnose: &presets
      segmentation: none
      features: indicators
      correlation_importance: 1
      folds: 10
      models: [fine_tree, medium_tree, coarse_tree, logistic, naive_bayes, kernel_naive_bayes,
               linear_svm, quadratic_svm, cubic_svm, fine_gaussian_svm, medium_gaussian_svm, coarse_gaussian_svm,
               fine_knn, medium_knn, coarse_knn, cosine_knn, cubic_knn, weighted_knn,
               boosted_trees, bagged_trees, subspace_discriminant, subspace_knn, rusboosted_trees, narrow_network]

  table_4:
    <<: *gearbox
    diagnose: {<<: *presets, top: 20}

  table_5:
    <<: *gearbox
    diagnose: {<<: *presets, top: 5, per_channel: true}

  table_6:    # its "windowing": ten parts of each recording
    <<: *gearbox
    diagnose:
      <<: &networks
        features: indicators
        models: [network_50, network_100, network_500]
        normalisation: [zscore, none, center]
        correlation_importance: 1
        top: 5
        per_channel: true
        folds: 3    # each trains on two thirds of the rows; the paper's one split is 70/15/15
      segmentation: parts
      ranker: &rankers [t_test, roc, anova, monotonicity, entropy, kruskal_wallis, variance, bhattacharyya]

  table_7:    # a bootstrap destroys the order of the samples, so SNR, SINAD and THD are left out
    <<: *gearbox
    diagnose:
      <<: *networks
      segmentation: bootstrap
      features: &unordered [mean, rms, std, skewness, kurtosis, peak,
                            crest_factor, shape_factor, impulse_factor, clearance_factor]
      ranker: *rankers

  # Case Western Reserve University Bearing Data Center, in place of the paper's wind turbine.
  # It has a single healthy recording, so the task is to tell its three faults apart.
  table_8:
    <<: &cwru
      files: ../data/cwru/**/*.mat
      metadata: ../data/cwru/metadata.csv
      channels: {drive_end: "*_DE_time"}
      where: {label: [ball, inner_race, outer_race]}
      group_by: size
    diagnose: {<<: *networks, segmentation: none, top: all}

  table_9:
    <<: *cwru
    diagnose: {<<: *networks, segmentation: parts, ranker: &three [t_test, variance, bhattacharyya]}

  table_10:
    <<: *cwru
    diagnose: {<<: *networks, segmentation: bootstrap, features: *unordered, ranker: *three}
