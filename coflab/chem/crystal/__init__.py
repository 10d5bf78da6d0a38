"""Idealised crystal structures of layered COFs, and their powder patterns.

`blocks` lays each monomer flat, `nets` fits the blocks together, `relaxation` relaxes the layer, and
`building` runs those three. `arms` estimates a pore from the blocks alone.
"""
