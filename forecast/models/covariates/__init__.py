"""Regression on the calendar, holidays, events and drivers. A model with `supports_covariates` forecasts the rest."""
