"""Selectors that count: information filters, consistency and clustering."""
