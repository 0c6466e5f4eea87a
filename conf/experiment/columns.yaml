# Which columns does the model need?
settings:
  groups: null # named sets of columns, each left out as one
  repeats: null # the fewest whole passes that make 20 splits
test_size: 0.1 # as in compare, so that they share their fits
