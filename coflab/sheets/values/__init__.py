"""Parsers for single values as people write them: conditions, outcomes, recipes and potentials.

Start at `assay_conditions.parse_conditions`.

Most commands import some of these modules and parse nothing, so their patterns are kept as text, which `re`
compiles at first use. The many in `free_text.py` are compiled at once, so import it only to read words.
"""
