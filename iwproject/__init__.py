"""The site as a whole, and the few pieces that every app stands on."""

__version__ = "0.3.0"
