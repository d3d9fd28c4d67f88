"""Statistics on arrays, without Django."""
