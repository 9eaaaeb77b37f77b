"""From a forecast to a plan: totals, budget, parts, known changes, and what moved."""
