# Nearest neighbours
kind: knn
