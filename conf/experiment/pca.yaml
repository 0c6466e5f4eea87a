# What does reduction to principal components cost?
settings:
  variance: 0.95
  components: null # a number, in place of the fewest that hold `variance`
models:
  classification:
    - logistic: {kind: logistic, C: .inf}
  regression: [ridge]
