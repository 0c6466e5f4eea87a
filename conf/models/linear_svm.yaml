# Support vector machine with a linear kernel and hinge loss
kind: linear_svm
