# Support vector machine, by default with an RBF kernel
kind: svm
