"""Terminal views and the HTML report."""
