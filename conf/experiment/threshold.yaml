# Where should the probabilities be cut, given what each mistake costs?
settings:
  false_negative: 1
  false_positive: 1
  repeats: null # the fewest whole passes that make 20 splits, or 10 from 5,000 rows on
test_size: 0.1 # as in compare, so that they share their fits
min_effect: 1% # of the cost at 0.5
