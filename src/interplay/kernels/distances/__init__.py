"""Distances between rows, and the neighbours that they give."""
