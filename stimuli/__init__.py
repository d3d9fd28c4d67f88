"""Texts: from a corpus to items and prompts, and what counts as an answer."""
