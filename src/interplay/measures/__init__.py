"""Entropies, tests, the group scan, the feature tree and margins."""
