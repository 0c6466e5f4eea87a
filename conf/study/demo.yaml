# Learning curves on bundled breast-cancer data; works offline
experiment: learning_curve
data: breast_cancer
models:
  logistic: {kind: logistic}
  linear_svm: {kind: linear_svm, C: 0.1}
