"""Answers that were collected with another tool."""
