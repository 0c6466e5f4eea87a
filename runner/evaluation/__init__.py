"""Held-out predictions and their scores; tuning."""
