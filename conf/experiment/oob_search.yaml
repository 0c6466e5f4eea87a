# Which forest is best, and does its out-of-bag error hold on new data?
metric: error # for classes
models:
  classification:
    subspace_forest:
      kind: subspace_forest
      grid:
        n_estimators: [25, 50, 100]
        max_features: [0.3, 0.6]
        max_depth: [3, 6, 12, null]
        min_samples_leaf: [10, 3, 1]
  regression: [subspace_forest] # refused, with the reason
