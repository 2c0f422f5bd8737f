"""Prefect flows. Each reads as the list of its stages."""
