"""Model kinds, preprocessing and the subspace forest."""
