"""The grade of a PXRD pattern."""

from coflab.sheets.values.outcomes import grade_of as grade_of
