"""Splitting and shuffling that needs NumPy alone. The splitter classes are built on it."""
