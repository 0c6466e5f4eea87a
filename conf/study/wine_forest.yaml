# A subspace forest's five parameters, searched by out-of-bag error on red wines
experiment: oob_search
data: wine_quality
models:
  subspace_forest:
    kind: subspace_forest
    grid:
      n_estimators: [10, 20, 35, 50]
      max_features: [3, 5, 8]
      criterion: [gini, entropy]
      max_depth: [2, 4, 6, 10, 15, 25]
      min_samples_leaf: [10, 5, 2, 1]
