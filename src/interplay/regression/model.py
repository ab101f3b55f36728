"""An additive model of the target."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import accumulate, chain, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from ..scan.plan import USUAL_ROWS
from .basis import Basis, Product, width_of
from .family import Family, Fit
from .projection import Projection
from .terms import Coder, Columns, Term, columns_of

_SETTLED = 0.01  # in chi-square
_MOST_STEPS, _STEPS_PER_GRAM = 40, 4


class Sampling(NamedTuple):
    """How the rows depend on each other."""

    groups: Basis | None = None  # an indicator for each set of rows that may be alike in ways that no column shows
    is_serial: bool = False  # Neighbouring rows may be.
    given: tuple[Product, ...] = ()  # functions beside the terms, such as what the rows of relatives predict
    inflation: Callable[[np.ndarray], float] | None = None  # of an estimate's variance, if those were fitted too

    @property
    def is_dependent(self) -> bool:
        return self.groups is not None or self.is_serial


class Model:
    """A fitted generalised linear model. It never changes: `plus` and `without` return new ones."""

    def __init__(
        self,
        coder: Coder,
        family: Family,
        sampling: Sampling = Sampling(),  # noqa: B008  (a tuple)
        terms: Iterable[Term] = (),
        start: Fit | None = None,
        is_fitted: bool = False,
    ) -> None:
        """`start` is the fit of a similar model, or with `is_fitted` the one to keep."""
        self.coder, self.family, self.sampling, self.terms = coder, family, sampling, tuple(dict.fromkeys(terms))
        self.n_rows = coder.table.n_rows
        self.tested: dict[Term, Any] = {}  # the score test's memory
        self._build_design()
        self.fit = start if start and is_fitted else self._maximise(start)

    def _build_design(self) -> None:
        """The factor with the most levels is absorbed, if it has many. `spans` are the other terms' functions."""
        wide = filter(self.coder.is_wide, self.terms)
        self.absorbed = max(wide, key=lambda term: self.coder.n_levels(term[0].column), default=None)
        self._strata = self.coder.strata(self.absorbed)
        self._factors = [self.coder.code(coding) for term in self.terms for coding in term]  # shared while held
        parts = {term: self.coder.beside_intercept(term) for term in self.terms if term != self.absorbed}
        self.design = Basis([*chain.from_iterable(parts.values()), *self.sampling.given], self.n_rows)
        ends = pairwise(accumulate(map(width_of, parts.values()), initial=0))
        self.spans = dict(zip(parts, starmap(np.arange, ends), strict=True))

    def _project(self, weights: np.ndarray) -> Projection:
        known = self.__dict__.get("_last_projection")
        if known is None or known.weights is not weights:
            k, n_slots, width = self.family.n_outcomes, self.design.n_slots, self.design.width
            self.coder.charge(n_slots**2 * (1 + k / 4), k * width**2 * (width + self._strata.width) / 10)
            known = self._last_projection = Projection(self._strata, self.design, weights)
        return known

    @cached_property
    def projection(self) -> Projection:
        return self._project(self.fit.weights)

    def _maximise(self, start: Fit | None) -> Fit:
        """Conjugate gradients, preconditioned by each outcome's Gram matrix.

        For one outcome the first step is Fisher's scoring. The later ones save new Gram matrices, and make up for what
        those leave out: the other classes, and the family's own parameters.
        """
        if not self.terms and not self.sampling.given:
            return self.family.null()
        self.coder.forget()  # A fit takes more memory than any other step.
        if start:
            projection = self._project(start.weights)
            fit = self.family.at(projection.fitted(start.weights * start.predictor))
        # Where the start was certain of some rows, it says nothing of them.
        if not start or not fit.loss <= self.family.null_loss:
            projection = self._project((fit := self.family.null()).weights)
        direction, last_slope, last_gain = np.zeros(1), fit.residuals, np.inf
        for count in range(1, _MOST_STEPS):
            self.coder.charge(self.family.n_outcomes * (100 + 4 * self.design.n_slots))
            step = projection.fitted(fit.residuals)
            gain = float(np.vdot(step, fit.residuals))
            if gain < _SETTLED * max(self.n_rows / USUAL_ROWS, 1) * fit.dispersion:
                if projection.weights is fit.weights or last_gain == np.inf:
                    break
                gain = np.inf  # An old Gram matrix may hide what is left to gain.
            else:
                step += max(gain - np.vdot(step, last_slope), 0) / last_gain * direction  # Polak and Ribière's rule
                direction, last_slope, fit = step, fit.residuals, self._search_line(fit, step)
            last_gain = gain
            if gain == np.inf or count % _STEPS_PER_GRAM == 0 or fit.residuals is last_slope:
                projection, last_gain = self._project(fit.weights), np.inf
        return fit

    def _search_line(self, fit: Fit, step: np.ndarray) -> Fit:
        """The whole step, or the length at which the secant of the slopes is 0, or a shorter one that gains."""
        best, slope = self.family.at(fit.predictor + step), np.vdot(step, fit.residuals)
        length = slope / max(slope - np.vdot(step, best.residuals), slope / 4) if slope > 0 else 1.0
        if abs(length - 1) > 0.1:
            best = min(best, self.family.at(fit.predictor + length * step), key=lambda attempt: attempt.loss)
        while not best.loss <= fit.loss and length > 1e-6:
            best = self.family.at(fit.predictor + (length := min(length, 1) / 5) * step)
        return best if best.loss <= fit.loss else fit

    @cached_property
    def residuals(self) -> np.ndarray:
        """Exactly orthogonal to the design, however far the fit converged."""
        return self.fit.residuals - self.fit.weights * self.projection.fitted(self.fit.residuals)

    @cached_property
    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the predictor, in the projection."""
        return self.projection.regress(self.fit.weights * self.fit.predictor)

    @cached_property
    def groups_used(self) -> float:
        """How many of the design's dimensions lie between the groups of rows. Among very many, that is negligible."""
        groups = self.sampling.groups
        if groups is None or groups.width * self.projection.rank * self.family.n_outcomes > 1e7:
            return 1.0
        squares = sum(np.sum(part**2, axis=1) for part in self.projection.coordinates_of(groups))
        return float(np.sum(squares / groups.sums(self.fit.weights))) / self.family.n_outcomes

    def around(self, columns: Columns) -> Model:
        """The same fit, as if only the terms within these columns were free. A test in it errs towards caution."""
        own = (term for term in self.terms if set(columns_of(term)) <= set(columns))
        near = Model(self.coder, self.family, self.sampling._replace(given=()), own, self.fit, is_fitted=True)
        near.residuals = self.residuals
        return near

    def with_terms(self, terms: Iterable[Term]) -> Model:
        terms = tuple(dict.fromkeys(terms))
        return self if terms == self.terms else Model(self.coder, self.family, self.sampling, terms, self.fit)

    def plus(self, terms: Iterable[Term]) -> Model:
        return self.with_terms((*self.terms, *terms))

    def without(self, terms: Iterable[Term]) -> Model:
        gone = set(terms)
        return self.with_terms(term for term in self.terms if term not in gone)
