"""Validating the model and explaining its predictions."""
