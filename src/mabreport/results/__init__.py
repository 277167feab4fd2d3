"""The typed results of a study, and how they are written and read."""
