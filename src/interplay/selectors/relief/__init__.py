"""Selectors that compare neighbouring rows."""
