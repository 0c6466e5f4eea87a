# For whom does the model fail?
settings:
  by: null # the columns with few values
  repeats: null # the fewest whole passes that make 20 splits, or 10 from 5,000 rows on
test_size: 0.1 # as in compare, so that they share their fits
