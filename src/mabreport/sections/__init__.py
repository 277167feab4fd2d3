"""The topics of the report. A section says when it applies, and owns its numbers, figures and tables.

Its sentences are in the template of its name. `catalogue` lists the sections, in the order of the page.
"""
