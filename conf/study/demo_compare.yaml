# Three models compared on bundled breast-cancer data; works offline
experiment: compare
data: breast_cancer
models: [logistic, knn, tree]
