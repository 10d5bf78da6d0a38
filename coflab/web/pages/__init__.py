"""One module for each part of the site.

Start at `batch` and `entry`, which propose a round and take in its results.
"""
