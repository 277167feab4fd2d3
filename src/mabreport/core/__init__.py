"""Shared types, notation, errors and fingerprints. Nothing here knows the rest of the library."""
