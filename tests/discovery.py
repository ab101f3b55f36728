"""Everything that the package exports, so that a new selector is tested without being listed."""

import inspect

from sklearn.feature_selection import SelectorMixin

import interplay

_EXPORTS = [getattr(interplay, name) for name in interplay.__all__]
SELECTORS = [item for item in _EXPORTS if inspect.isclass(item) and issubclass(item, SelectorMixin)]
