# Bias and variance of polynomials of order 1 to 5 fitted to a noisy sine; needs no data
experiment: bias_variance
