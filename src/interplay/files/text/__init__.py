"""Delimited text, and the types of its cells."""
