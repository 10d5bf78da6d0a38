"""Looking through candidates, pending work and files. Nothing here is stored."""
