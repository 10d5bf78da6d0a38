"""What the group takes to the bench and away from it: status, sheets, retries and exports."""
