"""From a snapshot to trained models."""
