"""The one joblib map."""
