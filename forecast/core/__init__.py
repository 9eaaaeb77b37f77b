"""The types and utilities that every layer shares."""
