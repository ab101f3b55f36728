"""Each selector is a short rule over the measures."""
