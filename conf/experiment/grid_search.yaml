# Which settings are best, and how good is the winner really?
settings:
  folds: 5
  interval: wilson
models:
  classification:
    logistic: {kind: logistic, grid: {C: [0.001, 0.01, 0.1, 1, 10]}}
    forest: {kind: forest, grid: {min_samples_leaf: [20, 5, 1], n_estimators: [25, 50, 75, 100]}}
  regression:
    ridge: {kind: ridge, grid: {alpha: [1000, 100, 10, 1, 0.1]}}
    forest: {kind: forest, max_features: 0.33, grid: {min_samples_leaf: [20, 5, 1], n_estimators: [25, 50, 75, 100]}}
