# Is one model really better than another?
settings:
  repeats: null # the fewest whole passes that make 20 splits
test_size: 0.1
