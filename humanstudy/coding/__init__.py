"""Deciding what an answer counts as. Raw answers never change."""
