# The linear model on all products of features up to a degree
kind: polynomial
