"""The typed values that the steps return, which views and `plain` turn into text or JSON."""
