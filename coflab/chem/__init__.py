"""Monomers, linkages, repeat units and features: the only code that touches RDKit."""
