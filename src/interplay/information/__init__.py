"""Entropies, cross-tables, dependence, the feature tree and consistency."""
