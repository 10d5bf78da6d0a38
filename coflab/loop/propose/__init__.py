"""Choosing the next batch, and opening its round."""
