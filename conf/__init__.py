"""Packaged defaults, data sets, models and studies."""
