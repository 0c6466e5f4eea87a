# Can the probabilities be trusted?
settings:
  repeats: null # the fewest whole passes that make 20 splits, or 10 from 5,000 rows on
test_size: 0.1 # as in compare, so that they share their fits
metric: brier
min_effect: 1% # of the Brier score
