"""Several files as one dataset: those with the same columns are appended, and the others are joined by period."""
