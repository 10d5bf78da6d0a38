"""The COF library: a list of monomers, combined by every linkage that they can form."""
