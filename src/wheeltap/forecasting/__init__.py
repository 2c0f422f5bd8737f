"""Forecasts of a machine's state from slow process data."""
