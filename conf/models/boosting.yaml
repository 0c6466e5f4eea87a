# Histogram gradient boosting
kind: boosting
