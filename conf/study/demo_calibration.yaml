# Whether naive Bayes and logistic regression give honest probabilities of a tumour; works offline
experiment: calibration
data:
  name: breast_cancer
  positive: malignant
models:
  logistic: {kind: logistic}
  naive_bayes: {kind: sklearn.naive_bayes.GaussianNB}
