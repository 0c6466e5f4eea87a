# How many test rows does it take to tell two accuracies apart?
settings:
  accuracy_a: 0.85
  accuracy_b: 0.93
  power: 0.8
  disagreement: null # that of models whose errors are independent
  n: [30, 50]
