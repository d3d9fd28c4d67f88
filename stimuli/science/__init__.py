"""Words, items and prompts, without Django."""
