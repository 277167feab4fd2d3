"""Statistics and theory. `reduction.reduce` serves one agent, and `comparison.compare` all of them."""
