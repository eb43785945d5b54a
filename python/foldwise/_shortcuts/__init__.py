"""Ways to get the output of a real fit from less work. They know nothing of scoring."""
