"""The stepwise search behind the default selector and `find_interactions`."""
