# For which patients the progression of diabetes is hardest to predict; works offline
experiment:
  name: segments
  by: [sex, age, bmi]
data: diabetes
