"""What the model expects of one candidate, of all of them, or of new monomers."""
