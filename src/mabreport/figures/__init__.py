"""Figures are described as data in `agent`, `overview` and `sweeps`, and only `drawing` knows matplotlib."""
