"""Choosing the next batch, and opening its round. Start at `propose.propose`."""
