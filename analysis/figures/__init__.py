"""Figures, without Django: each is one table of points, drawn by plotly on screen and by matplotlib for files."""
