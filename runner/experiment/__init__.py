"""The public contract: what an experiment is, and what it is given."""
