"""Count tables of columns, and score them."""
