"""Scores, availability and batch selection. Arrays in, arrays out."""
