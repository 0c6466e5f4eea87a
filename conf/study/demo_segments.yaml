# For which tumours a diagnosis is least sure; works offline
experiment:
  name: segments
  by: [mean radius]
data:
  name: breast_cancer
  positive: malignant
metric: brier
models: [logistic]
