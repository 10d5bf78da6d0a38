"""Whether a candidate can be had, will crystallise and can work."""
