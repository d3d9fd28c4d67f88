"""Scoring prompts with a model, without Django."""
