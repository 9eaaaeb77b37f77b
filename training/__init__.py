"""Trains the network of the automatic forecast. Nothing in the package `forecast` imports this."""
