"""What the HTML report shows, gathered into one `ReportData`.

A part that cannot be shown yet is a string, which says what it is waiting for. Candidates are named by their
key in the `Roster`.

Start at `assembly.gather`, or at `paper.gather_paper` for the figures of a paper.
"""
