"""Tables to records, and records to series."""
