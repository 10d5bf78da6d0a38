"""From grids of text to a table whose columns have meanings, with an account of how it was read."""
