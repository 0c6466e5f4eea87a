# What every experiment starts from, plug-ins too.
test_size: 0.2
models:
  classification: [logistic, forest]
  regression: [linear, forest]
