"""Feature selection that keeps interacting columns, folds redundant ones, and shows why."""

import lazy_loader

# The public names stand in __init__.pyi and load on first use, so that `--help` need not import scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
