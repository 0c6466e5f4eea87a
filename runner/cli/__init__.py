"""Commands, Hydra's entry point and terminal output."""
