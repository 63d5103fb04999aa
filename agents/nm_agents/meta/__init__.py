"""Learning to learn: learning rules as node maps, and the master that discovers them."""
