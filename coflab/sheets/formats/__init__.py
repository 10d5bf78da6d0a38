"""From a file's bytes to grids of text."""
