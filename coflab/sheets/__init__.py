"""People's files and units, in and out."""
