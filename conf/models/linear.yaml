# Least squares; logistic regression for classes
kind: linear
