"""From results to rankings, figures and a page."""
