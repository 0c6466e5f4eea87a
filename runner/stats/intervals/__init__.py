"""Intervals, as pure functions on arrays."""
