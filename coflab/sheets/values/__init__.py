"""Conditions, outcomes, potentials and ids as people write them."""
