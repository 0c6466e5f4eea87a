# One decision tree
kind: tree
