"""Validating the model and explaining its predictions.

Start at `explain.py`. `features.py` names the features that it explains by.
"""
