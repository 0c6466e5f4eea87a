"""From a file to a typed Dataset, and from a Dataset to splits and draws."""
