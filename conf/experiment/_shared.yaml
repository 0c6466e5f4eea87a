# What every experiment starts from, plug-ins too.
experiment: learning_curve # for data given alone
test_size: 0.2
models:
  classification: [logistic, forest]
  regression: [ridge, forest]
# On a large table a full-grown forest takes hours and gigabytes.
large_table:
  rows: 50000
  swap: {forest: boosting}
