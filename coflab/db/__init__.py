"""The campaign file: the only SQL."""
