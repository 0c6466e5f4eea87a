"""Fit models on draws and score them; every shortcut lives behind this door."""
