"""People's files, in and out.

Every file comes in through `table.read_table`. First `formats/` turns its bytes into grids of text, as a
spreadsheet program would show the cells. Then `table/` finds the header and the rows of data in each grid,
and gives the columns their meanings from the `Layout` of that kind of file. The reader for that kind
(`results/`, or the modules here for monomers, stock, candidates and calibration standards) then turns each
row into a typed one, with the parsers in `values/`. The caller gets a `Table`: the good rows, the problems
of the others, and a `Reading` that says what was decided and what was left out.

The reader must never be silently wrong. Where words could change what a number means, it raises a question
instead of guessing, and the user's `Answers` settle that on the next try.

Files go out through `writing.py`, which never replaces one that holds someone's work. `bench_sheet.py` lays
out the workbooks for the bench.
"""
