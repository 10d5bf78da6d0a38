"""How samples were made, which recipes a group starts from, and what to try after a failure."""
