# Which columns does the model need?
settings:
  groups: null # named sets of columns, each left out as one
  repeats: 10 # one pass, since every column multiplies the fits
test_size: 0.1 # as in compare, so that they share their fits
