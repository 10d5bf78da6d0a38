"""Parsers for single values as people write them: conditions, outcomes, recipes, potentials and ids."""
