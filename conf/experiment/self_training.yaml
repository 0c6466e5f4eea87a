# Do unlabelled rows help?
settings:
  thresholds: [0.8, 0.9]
  rounds: 10
  folds: 10
  test_folds: 2
  add: null # positive for two classes, all for more
  labelled_fraction: null # all labels if there are unlabelled rows; else a tenth, or up to half of a small table
