"""`evaluate`: runs several models on the same splits, and builds their report."""
