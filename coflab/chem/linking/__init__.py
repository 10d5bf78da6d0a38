"""How monomers join: the table of linkages, their groups and reactions, and the nets that follow."""
