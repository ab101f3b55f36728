"""Regression models of the target, and the score test of what a column or set of columns adds to one."""
