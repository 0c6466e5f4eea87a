# The test rows needed to tell 85% accuracy from 93%; needs no data
experiment: sample_size
