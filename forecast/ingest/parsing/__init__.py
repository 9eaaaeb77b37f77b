"""Cells to dates, numbers and keywords."""
