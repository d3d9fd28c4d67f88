"""The REST API: what the dashboard does, for programs."""
