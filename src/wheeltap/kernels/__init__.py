"""Compiled loops over plain arrays. Each is serial and releases the GIL."""
