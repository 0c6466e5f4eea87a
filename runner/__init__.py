"""Machine-learning experiments from YAML files, answered with error bars."""
