"""Comparing models on the same folds, and saying how sure the comparison is."""
