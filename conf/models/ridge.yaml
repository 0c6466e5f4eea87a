# Penalised least squares, its penalty chosen inside each training sample
kind: ridge
