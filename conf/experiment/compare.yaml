# Is one model really better than another?
settings:
  repeats: 25
test_size: 0.1
