# Bootstrap learning curves on the Higgs boson data
experiment:
  name: learning_curve
  sizes: [50, 100, 200, 500, 1000, 1500, 2000]
  repeats: 20
  sampling: bootstrap
data: higgs
models:
  logistic: {kind: logistic, C: .inf}
  linear_svm: {kind: linear_svm, C: 0.1}
metric: roc_auc
