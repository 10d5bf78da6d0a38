"""What the group takes to the bench and away from it: status, sheets, retries and exports.

Start at `status.status`. The other modules are each one step of their own.
"""
