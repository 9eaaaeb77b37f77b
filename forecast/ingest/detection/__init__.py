"""Where the tables are, and what their columns mean."""
