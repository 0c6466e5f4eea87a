# An SVM's C and kernel, searched on bundled iris data; works offline
experiment: grid_search
data:
  name: iris
  test_size: 0.2
  stratify: false
  duplicates: independent
preprocess:
  scale: none
models:
  svm: {kind: svm, grid: {C: [0.5, 1, 10], kernel: [linear, rbf]}}
metric: accuracy
