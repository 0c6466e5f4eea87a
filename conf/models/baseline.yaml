# Ignores the features: the commonest class, or the mean
kind: baseline
