"""Powder patterns and UV-vis spectra: keeping them, reading them, and recording what the chemist confirms.

Start at `patterns.pxrd` or `spectra.uvvis`. Both keep their curves through `scans`.
"""
