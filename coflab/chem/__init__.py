"""Monomers, linkages, repeat units and features: the only code that touches RDKit.

Start at `monomers.read_monomer`, and then `frameworks.condense`, which joins monomers by one of the
`linkages`. `features/` turns them into numbers for the model, and `crystal/` builds their structures.
"""
