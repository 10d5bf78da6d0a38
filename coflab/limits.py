"""Limits on input, set well above real use so that a slip is refused at once."""

FILE_BYTES = 100_000_000
ROWS = 500_000
CELLS = 15_000_000  # Of one worksheet.
HEADER_ROWS = 60  # The header must be within this many rows. An instrument's preamble is shorter.
SMILES_LENGTH = 2_000
TEXT_LENGTH = 10_000
BATCH = 500
MONOMERS = 50_000
CANDIDATES = 12_000_000
# Ten moles an hour from a gram is hundreds of times any published rate.
RATE = 1e7
# For a user's own pool. The model squares values, and this leaves it room to.
VALUE = 1e100
# Hypervolume takes time that grows steeply with the goals, and each threshold has a model too.
GOALS = 4
OBJECTIVES = 8
TIERS = 3
