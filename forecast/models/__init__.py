"""Models that forecast a batch of series, one family per module. `base` has their contract."""
