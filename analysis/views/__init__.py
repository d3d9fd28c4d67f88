"""The results pages of the dashboard."""
