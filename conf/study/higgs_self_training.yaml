# Self-training on the Higgs boson data, with nine labels in ten hidden
experiment:
  name: self_training
  thresholds: [0.8, 0.9]
  rounds: 20
  add: positive
  labelled_fraction: 0.1
data: higgs
models: [logistic]
