"""Bytes or a DataFrame to sheets of cells."""
