"""Everything that the package exports, so that a new selector is tested without being listed."""

import inspect

from sklearn.feature_selection import SelectorMixin

import interplay

_EXPORTS = [getattr(interplay, name) for name in interplay.__all__]
SELECTORS = [item for item in _EXPORTS if inspect.isclass(item) and issubclass(item, SelectorMixin)]


def build(selector, **parameters):
    """With its defaults, but for the length of a search that trains a model or takes a gradient at every step."""
    search = {"population": 4, "generations": 1, "cv": 2}
    brief = {
        "GeneticSelector": search,
        "HybridSelector": {"wrapper": interplay.GeneticSelector(**search)},
        "RGS": {"n_steps": 10},
        "Simba": {"n_steps": 10},
    }
    return selector(**brief.get(selector.__name__, {}), **parameters)
