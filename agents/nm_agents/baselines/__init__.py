"""The agents that every other is compared with."""
