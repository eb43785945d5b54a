"""Converts anything array-like to native arrays, row counts or label codes."""
