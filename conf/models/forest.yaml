# Random forest
kind: forest
