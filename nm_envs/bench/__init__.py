"""Agents, the tasks that they learn on, and fair comparisons between them."""
