# Which measurements predict the progression of diabetes; works offline
experiment: columns
data: diabetes
min_effect: 2%
models: [ridge]
