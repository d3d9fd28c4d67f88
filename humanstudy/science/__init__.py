"""Counterbalancing, without Django."""
