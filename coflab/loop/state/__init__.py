"""The campaign as it is stored: one consistent snapshot, and the transactions that read and write it."""
