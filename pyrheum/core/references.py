"""The works that a methods paragraph cites."""
