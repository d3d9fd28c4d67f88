"""Exports: what goes into one, its folder and codebook, and the archives that the dashboard hands out."""
