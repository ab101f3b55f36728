"""Explicit vectors, and the bit operations that are built on them."""
