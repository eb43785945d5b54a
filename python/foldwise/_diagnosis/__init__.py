"""Looking at the splits themselves, before any model is fitted."""
