"""Recipes and PXRD, as chemists write them."""
