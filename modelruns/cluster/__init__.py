"""Scoring a run on a machine that cannot reach the site, by way of files."""
