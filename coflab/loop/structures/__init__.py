"""The steps on crystal structures and their powder patterns."""
