"""Genotypes, and the files that describe their samples."""
