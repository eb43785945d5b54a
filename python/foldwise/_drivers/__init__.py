"""scikit-learn's cross-validation functions and searches, as views of the engine."""
