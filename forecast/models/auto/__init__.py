"""The automatic forecast."""
