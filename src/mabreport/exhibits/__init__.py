"""Figures and tables as data, and how they are drawn. Only `drawing` and `axes` import matplotlib."""
