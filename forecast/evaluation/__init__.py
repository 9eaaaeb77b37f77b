"""Training data, and the evaluation of models on it: trend, diagnostics, holdout and backtest."""
