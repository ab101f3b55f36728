"""Margins: how much more a column separates a row from its near misses than from its near hits."""
