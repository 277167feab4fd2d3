"""Statistics, theory and checks. `reduction.reduce` serves one run, and `comparison.compare` all of them.

SciPy is imported where it is called, so that rendering a report from stored statistics need not wait for it.
"""
