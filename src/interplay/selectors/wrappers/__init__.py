"""Selectors that run models or other selectors."""
