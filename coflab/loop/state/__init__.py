"""The campaign as it is stored: one consistent snapshot, and the transactions that read and write it.

Start at `transactions.Transactions`, and then `snapshot.Snapshot`. The other modules work things out from a
snapshot.
"""
