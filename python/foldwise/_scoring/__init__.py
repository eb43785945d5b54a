"""From a fitted model, or a shortcut for one, to scores."""
