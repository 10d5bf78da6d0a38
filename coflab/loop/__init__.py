"""The campaign and the steps of its loop."""
