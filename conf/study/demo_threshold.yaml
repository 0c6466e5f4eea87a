# Where to cut when a missed tumour costs ten false alarms; works offline
experiment:
  name: threshold
  false_negative: 10
data:
  name: breast_cancer
  positive: malignant
