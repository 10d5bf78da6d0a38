"""Entering, correcting and listing what was measured."""
