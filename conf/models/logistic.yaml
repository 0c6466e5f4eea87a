# Logistic regression
kind: logistic
