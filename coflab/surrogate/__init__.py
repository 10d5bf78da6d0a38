"""The ensemble and what is derived from it. Arrays in, arrays out."""
