"""Changes to a workspace's files, and what carries over to the new data."""
