"""Simulated machines, written as ordinary files for the demo and the tests."""
