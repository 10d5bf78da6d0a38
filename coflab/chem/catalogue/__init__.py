"""What is known of monomers and COFs beforehand: the built-in library, names, bottles and papers."""
