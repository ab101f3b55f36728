"""Tests of what a column or group adds to a model of the target, on the unbinned values."""
