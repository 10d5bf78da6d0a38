"""Idealised crystal structures of layered COFs, and their powder patterns.

Start at `building.build_layer`. It has `blocks` lay each monomer flat and `nets` fit the blocks together, and
then relaxes the layer into a `lattice.Crystal`. `reflections` gives that crystal's powder pattern, and
`stored` caches it. `arms` estimates a pore from the blocks alone.
"""
