"""Reading sheets of results: rates, raw assays, failures and band data, from this lab or from papers.

Start at `read_results` in `reader.py`. `fields.py` lists the headings that it knows. `column_meanings.py`
decides which column holds what, with the help of `result_columns.py` and `sample_details.py`. For each row,
`measurements.py` then reads the numbers, and `row_conditions.py` the conditions, which titles, footnotes and
unknown columns (`surrounding_text.py`) may give too. Last, `repeats.py` checks the rows that would be
averaged.
"""
