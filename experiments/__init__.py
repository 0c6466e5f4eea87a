"""The built-in experiments, one question a file."""
