"""`lab serve`: pages that turn requests into steps of a `Session`, and its results into HTML."""
