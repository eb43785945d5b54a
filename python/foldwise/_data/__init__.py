"""The data of an evaluation, and each split's view of it."""
