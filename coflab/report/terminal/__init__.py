"""Views for the terminal. Each prints one typed result, and most end by naming the next command."""
