"""Subclasses of scikit-learn's splitters, whose folds come from the Rust core."""
