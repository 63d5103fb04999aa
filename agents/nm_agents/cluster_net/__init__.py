"""The cluster network: clouds of neurons that learn along their cheapest paths."""
