# Bagged trees, each on one random subset of the features
kind: subspace_forest
