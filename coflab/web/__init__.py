"""`lab serve`: pages that turn requests into calls of `Campaign`, and its results into HTML."""
