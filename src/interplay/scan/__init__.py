"""Search all sets of columns of one size, and keep the best."""
