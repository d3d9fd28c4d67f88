"""The ground that every app stands on. It imports none of them."""

__version__ = "0.3.0"
