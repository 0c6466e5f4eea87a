# Would more data help?
settings:
  sizes: null # eight, evenly spaced on a log scale up to all training data
  repeats: 20
  sampling: subsample
  forecast: null # twice and four times today's data
  target_score: null
