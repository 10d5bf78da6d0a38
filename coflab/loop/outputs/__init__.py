"""The typed results that the steps of the loop return.

The views in `coflab.report` show them, and `coflab.plain_values` turns them into JSON, with each field's name
as its key. The keys of an `Inline` field appear among its owner's, and a `Hidden` field is left out of the
JSON. Throughout, `notes` are sentences for the user, and a candidate's `number` is its place in the pool,
from 1.
"""
