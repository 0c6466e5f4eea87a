# What every experiment starts from, plug-ins too.
experiment: learning_curve # for data given alone
test_size: 0.2
models:
  classification: [logistic, forest]
  regression: [ridge, forest]
# On a large table boosting is quicker than a forest, scores better and needs far less memory: docs/trees.md.
large_table:
  rows: 50000
  swap: {forest: boosting}
