"""Plan, execute, sweep, rerun, resume and verify."""
