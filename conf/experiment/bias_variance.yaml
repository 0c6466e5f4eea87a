# Does the error come from bias or from variance?
settings:
  repeats: 100
  # Without data: polynomials fitted to a known function.
  function: 2*sin(1.5*x)
  domain: [0, 5]
  noise: 1.0
  points: 20
  orders: [1, 2, 3, 4, 5]
  test_points: 10
  # With data: the study's models.
  vary: null # one parameter and its values, as in {max_depth: [1, 2, 4, 8]}
  loss: null # squared for a number or with metric=brier, else zero_one
models:
  classification: [logistic, tree]
  regression: [ridge, tree]
