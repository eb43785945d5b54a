"""Searches over parameters. scikit-learn's classes choose the candidates."""
