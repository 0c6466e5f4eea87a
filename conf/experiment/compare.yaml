# Is one model really better than another?
settings:
  repeats: null # the fewest whole passes that make 20 splits, or 10 from 5,000 rows on
test_size: 0.1
