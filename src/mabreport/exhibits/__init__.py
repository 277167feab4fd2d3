"""Figures and tables as data, and how they are drawn.

A `Figure` becomes one `Chart` for each panel, which holds every decision about how it looks. `svg` writes charts for
the page, and `plotting` hands them to matplotlib for PDF files and notebooks. Only `plotting`, `fonts` and `style`
import matplotlib.
"""
