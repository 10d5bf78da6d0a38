"""Powder patterns and UV-vis spectra: keeping them, reading them, and recording what the chemist confirms."""
