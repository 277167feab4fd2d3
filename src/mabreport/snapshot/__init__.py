"""Frozen, citable copies of a study. docs/snapshots.md has the format."""
