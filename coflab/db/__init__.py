"""The campaign file: the only SQL.

Start at `file.CampaignFile`, whose transactions each yield a `store.Store`. The tables are in `schema`.
"""
