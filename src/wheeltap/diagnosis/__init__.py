"""Fault classification from labelled waveforms."""
