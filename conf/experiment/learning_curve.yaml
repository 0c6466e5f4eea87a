# Would more data help?
settings:
  sizes: null # eight, evenly spaced on a log scale up to all training data
  repeats: null # 20, or the fewest whole passes that make as many
  sampling: subsample
  forecast: null # twice and four times today's data
  target_score: null
