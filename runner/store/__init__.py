"""The run folder, its provenance and its journal."""
