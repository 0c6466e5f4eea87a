# Good red wines (quality 7 or 8) from 11 measurements; 1,599 rows, downloaded once
name: wine_quality
separator: ";"
path: winequality-red.csv
target: quality
positive: [7, 8]
