"""Thousands of replays a minute, for judging a change to the search before it is made."""
