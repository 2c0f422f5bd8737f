"""Smoothing, outlier removal and resampling."""
