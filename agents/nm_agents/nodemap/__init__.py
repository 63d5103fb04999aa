"""Node maps: typed graphs of functions, evolved into programs that a person can read."""
